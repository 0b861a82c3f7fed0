"""A camera on this machine: the real plugin, under QEMU if need be, against stand-ins."""
