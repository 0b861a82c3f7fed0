"""tflite-runtime, with its default delegates (XNNPACK where the wheel has it)."""

from job import Job
from tflite_runtime.interpreter import Interpreter

job = Job()
interpreter = Interpreter(str(job.folder / "model.tflite"), num_threads=1)
interpreter.allocate_tensors()
interpreter.set_tensor(job.input_index, job.input)
# The first run packs weights.
interpreter.invoke()
interpreter.set_tensor(job.input_index, job.input)
with job.counted():
    interpreter.invoke()
job.report("default", [job.real(index, interpreter.get_tensor(index)) for index in job.model["outputs"]])
