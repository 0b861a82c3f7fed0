import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from pyhost.model.networks import Builder, detector
from thermocount.errors import UserError
from thermocount.model.convert import qdq_to_tflite
from thermocount.model.description import model_json
from thermocount.model.graph import WEIGHTED
from thermocount.model.int8 import Calibration, Scheme, input_quantization, to_int8
from thermocount.model.onnx_import import import_onnx
from thermocount.model.record import InputScaling, Record
from thermocount.model.runtimes import LiteRt, OnnxRuntime, float_input, int8_input, interpreter_for, open_runtime
from thermocount.model.tflite import read_tflite, write_tflite
from thermocount.quantization.calibration import Probe, observe
from thermocount.quantization.equalisation import equalise


def noise(width=64, height=32, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width), np.uint8)


@pytest.fixture(scope="module")
def content():
    return qdq_to_tflite(detector(qdq=True))


def calibrated(model, scheme, equalised=False):
    graph = import_onnx(model, [output.name for output in model.graph.output], 64, 32)
    graph.tensors["picture"] = replace(graph.tensors["picture"], quantization=input_quantization(InputScaling()))
    seen = observe(model, graph.activations(), [float_input(noise(seed=seed), InputScaling()) for seed in range(3)])
    if equalised:
        graph, gains = equalise(graph, seen, scheme.per_tensor)
        seen = seen.scaled(gains)
    return to_int8(graph, Calibration(seen.ranges, seen.channel_means), scheme)


@pytest.mark.parametrize("size", [(384, 288), (96, 160)])
def test_trained_scales_give_what_onnx_runtime_computes_at_any_size(content, size):
    graph = read_tflite(content)
    picture = noise(*size)
    expected = OnnxRuntime(detector(qdq=True), graph.record).run(picture)
    outputs = LiteRt(graph, graph.record).run(picture)
    assert list(outputs) == graph.record.outputs
    for name, (values, scale, zero_point) in outputs.items():
        assert values.std() > 1
        assert np.abs(values - zero_point - expected[name].values / scale).mean() < 0.3


def silu(net, x):
    return net.node("Mul", [x, net.node("Sigmoid", [x])])


def split_and_join(net, x):
    net.node("Split", [x, net.constant([2, 6], np.int64)], name="narrow", channels=2, axis=1)
    net.nodes[-1].output.append("wide")
    net.channels["wide"] = 6
    return net.joined(net.layer("wide", 4), "narrow", x)


def classify(net, x):
    pooled = net.node("Flatten", [net.node("GlobalAveragePool", [x])])
    return net.node("Gemm", [pooled, net.constant(net.random.normal(size=(20, 8)))], transB=1)


LAYERS = {
    "padding on both sides": lambda net, x: net.layer(x, 8, 3, 2, pads=[1, 1, 1, 1]),
    "uneven padding": lambda net, x: net.layer(x, 8, 3, pads=[2, 0, 1, 3]),
    "depthwise 5x5": lambda net, x: net.layer(x, 8, 5, 2, groups=8),
    "relu6": lambda net, x: net.clip(net.layer(x, 8, gain=9), 0, 6),
    "a relu whose input is read again": lambda net, x: net.node("Add", [net.relu(x), x]),
    "silu": silu,
    "hard swish": lambda net, x: net.node("HardSwish", [x]),
    "max pool": lambda net, x: net.node("MaxPool", [x], kernel_shape=[5, 5], pads=[2] * 4),
    "enlarging": lambda net, x: net.doubled(x),
    "bilinear": lambda net, x: net.node("Resize", [x, "", net.constant([1, 1, 2, 2])], mode="linear"),
    "leaky relu": lambda net, x: net.node("LeakyRelu", [x], alpha=0.3),
    "split and join": split_and_join,
    "classifier": classify,
}


def relative_error(model, int8):
    graph = read_tflite(write_tflite(int8)).resized(48, 40)
    picture = noise(48, 40, seed=9)
    interpreter = interpreter_for(graph)
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], int8_input(picture))
    interpreter.invoke()
    got = graph.quantization("out").real(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))
    expected = Probe(model, ["out"])(float_input(picture, InputScaling()))["out"]
    assert got.shape == expected.shape
    return np.std(got - expected) / expected.std()


@pytest.mark.parametrize("layer", LAYERS)
def test_each_operator_survives_the_file_and_a_new_size(layer):
    net = Builder()
    model = net.model({"out": LAYERS[layer](net, net.layer("picture", 8, 3, gain=2))})
    assert relative_error(model, calibrated(model, Scheme())) < 0.08


def test_the_narrow_scheme_bounds_every_sum_to_16_bits_and_adds_in_one_scale():
    graph = calibrated(detector(qdq=False), Scheme(narrow=True))
    for operator in graph.operators:
        if operator.type in WEIGHTED:
            weights = np.abs(graph.values(operator.inputs[1]).astype(int))
            sums = weights.sum(axis=(0, 1, 2) if operator.type == "DEPTHWISE_CONV_2D" else (1, 2, 3))
            assert sums.max() * (255 if operator.inputs[0] == "picture" else 127) < 2**16
        if operator.type == "ADD":
            assert len({graph.quantization(name) for name in (*operator.inputs, operator.output)}) == 1


@pytest.mark.parametrize("per_tensor", [False, True])
def test_equalising_uneven_channels_keeps_the_function_and_lessens_the_error(per_tensor):
    net = Builder()
    loudness = np.geomspace(1, 300, 8)

    def uneven(x, shape, into=1, out_of=1):
        weights = net.random.normal(size=shape) * np.reshape(into, (-1, 1, 1, 1)) / np.reshape(out_of, (-1, 1, 1))
        return net.conv(x, weights, net.random.normal(size=shape[0]) * into)

    x = net.relu(uneven("picture", (8, 1, 3, 3), into=loudness))
    x = net.relu(net.node("Add", [x, uneven(uneven(x, (8, 1, 3, 3)), (8, 8, 1, 1), loudness / 9, loudness)]))
    model = net.model({"out": uneven(net.doubled(x), (4, 8, 3, 3), out_of=loudness)})
    scheme = Scheme(per_tensor=per_tensor)
    plain, even = (relative_error(model, calibrated(model, scheme, equalised)) for equalised in (False, True))
    assert even < min(0.1, plain / 3)


def test_per_tensor_gives_each_layer_one_weight_scale():
    graph = calibrated(detector(qdq=False), Scheme(per_tensor=True))
    assert {len(tensor.quantization.scale) for tensor in graph.tensors.values() if tensor.quantization} == {1}


@pytest.mark.parametrize(
    ("layer", "named"),
    [
        (lambda net, x: net.node("Tanh", [x]), "Tanh"),
        (lambda net, x: net.layer(x, 8, 3, groups=2), "2 groups"),
        (lambda net, x: net.node("Resize", [x, "", net.constant([1, 1, 2, 2])], mode="cubic"), "nearest pixel"),
        (lambda net, x: net.clip(x, 0, 3), r"range \(0.0, 3.0\)"),
    ],
)
def test_what_cannot_run_is_named(layer, named):
    net = Builder()
    model = net.model({"out": layer(net, net.layer("picture", 8))})
    with pytest.raises(UserError, match=named):
        import_onnx(model, ["out"], 32, 32)


def test_a_float_model_is_not_mistaken_for_a_trained_int8_one():
    with pytest.raises(UserError, match="quantize --data"):
        qdq_to_tflite(detector(qdq=False))


def test_the_file_is_reproducible_and_reads_back_unchanged(content):
    assert qdq_to_tflite(detector(qdq=True)) == content
    assert write_tflite(read_tflite(content)) == content


def test_model_json_points_at_the_weights_that_litert_reads(content):
    interpreter = interpreter_for(read_tflite(content), reference=True)
    constants = [
        (i, tensor) for i, tensor in enumerate(json.loads(model_json(content))["tensors"]) if "offset" in tensor
    ]
    assert len(constants) > 20
    for index, tensor in constants:
        expected = interpreter.get_tensor(index).tobytes()
        assert tensor["offset"] % 16 == 0
        assert content[tensor["offset"] : tensor["offset"] + len(expected)] == expected


def test_packaging_loads_no_heavy_library():
    code = "import sys, thermocount.model.description, thermocount.model.runtimes; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "onnx", "onnxruntime"}.intersection(loaded)


@pytest.mark.parametrize("suffix", [".tflite", ".onnx"])
def test_a_missing_or_cut_file_gives_one_line_with_its_name(content, tmp_path, suffix):
    path = tmp_path / f"model{suffix}"
    whole = content if suffix == ".tflite" else detector(qdq=False).SerializeToString()
    for length in (None, 0, 6, 40, len(whole) // 2, len(whole) - 200):
        if length is not None:
            path.write_bytes(whole[:length])
        with pytest.raises(UserError, match=rf"^[^\n]*model\{suffix}[^\n]*$"):
            open_runtime(path)


def test_a_damaged_file_is_read_or_refused_but_never_crashes(content):
    random, refused = np.random.default_rng(1), 0
    for _ in range(40):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[random.integers(len(content), size=4)] = random.integers(256, size=4)
        try:
            graph = read_tflite(damaged.tobytes())
            model_json(damaged.tobytes())
            if graph.record:
                LiteRt(graph, graph.record).run(noise())
        except UserError:
            refused += 1
    assert refused > 5


@pytest.mark.parametrize(
    ("version", "added"),
    [
        (1, ""),
        (2, '"density":{"tensor":"d","stride":8,"log":true,"point":"feet"},'),
        (3, '"pixel_floor":110592,'),
        (4, '"company":{"alone":0.5,"crowded":2.5},'),
    ],
)
def test_every_record_format_opens_and_a_later_one_asks_for_an_update(version, added):
    text = (
        f'{{"version":{version},{added}'
        '"classes":["person"],"reported":["person"],"input":{"mean":128,"std":128,"pad":128},'
        '"pixel_budget":172032,"stride":32,"confidence":0.35,'
        '"heads":[{"type":"centre","stride":4,"scores":"s","boxes":"b"}]}'
    )
    assert json.loads(Record.from_json(text).to_json()) == json.loads(text)
    with pytest.raises(UserError, match="Update ThermoCount"):
        Record.from_json(text.replace(f'"version":{version}', '"version":99'))
