"""ONNX Runtime with its telemetry off. Import it from here, never directly."""

import os

# The library reads this as it loads; its own switch would come after the first event.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnx
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as status
from onnxruntime.quantization.calibrate import MinMaxCalibrater

from thermocount.errors import UserError

__all__ = ["MinMaxCalibrater", "open_session"]

_FATAL_ONLY = 4
_REFUSALS = (status.Fail, status.InvalidGraph, status.InvalidArgument, status.NotImplemented)


def open_session(model: onnx.ModelProto, threads: int = 1) -> onnxruntime.InferenceSession:
    """Runs on the GPU if the installed build has one."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    available = onnxruntime.get_available_providers()
    providers = [name for name in ("CUDAExecutionProvider", "CPUExecutionProvider") if name in available]
    try:
        return onnxruntime.InferenceSession(model.SerializeToString(), options, providers)
    except _REFUSALS as error:
        raise UserError(f"ONNX Runtime refuses the model: {str(error).splitlines()[0]}") from error
