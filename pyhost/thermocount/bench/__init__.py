"""Speed in modelled Cortex-A9 cycles. The programs that run under QEMU and the baselines are in bench/."""
