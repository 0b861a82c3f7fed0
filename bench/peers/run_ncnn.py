"""ncnn, once for each setting named after the job folder: options to switch, such as use_sgemm_convolution=0."""

import sys

import ncnn
import numpy as np
from job import Job

job = Job()
picture = np.ascontiguousarray(job.real(job.input_index, job.input)[0].transpose(2, 0, 1))
for setting in sys.argv[2:]:
    net = ncnn.Net()
    net.opt.num_threads = 1
    if setting != "default":
        for switch in setting.split(","):
            option, value = switch.split("=")
            setattr(net.opt, option, value == "1")
    if net.load_param(str(job.folder / "model.param")) or net.load_model(str(job.folder / "model.bin")):
        sys.exit("ncnn refused the model.")
    extractor = net.create_extractor()
    extractor.input(f"t{job.input_index}", ncnn.Mat(picture).clone())
    with job.counted():
        results = [extractor.extract(f"t{index}")[1] for index in job.model["outputs"]]
    # ncnn's outputs are floats, which run on where the model's int8 outputs saturate.
    bounds = [job.real(index, np.array([-128, 127])) for index in job.model["outputs"]]
    outputs = [np.moveaxis(np.array(result), 0, -1) for result in results]
    job.report(setting, [output.clip(*limits) for output, limits in zip(outputs, bounds, strict=True)])
