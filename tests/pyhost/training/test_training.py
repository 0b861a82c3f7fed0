import copy
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from command_line import thermocount
from thermocount.data.formats import read_dataset
from thermocount.data.simulator import square
from thermocount.data.yolo import write_yolo
from thermocount.model.convert import qdq_to_tflite
from thermocount.model.runtimes import load_graph, open_runtime
from thermocount.paths import WEIGHTS
from thermocount.training.architecture import record_for
from thermocount.training.crops import Batches
from thermocount.training.density_loss import density_losses, people_by_cell
from thermocount.training.export import to_onnx
from thermocount.training.fitting import fit
from thermocount.training.folded import FoldedNetwork
from thermocount.training.loop import Schedule
from thermocount.training.loss import Batch, detection_loss
from thermocount.training.material import Source
from thermocount.training.network import Network
from thermocount.training.rounding import learn_rounding
from thermocount.training.taught import unexplained_changes
from thermocount.training.teacher import confirm_by_heads
from thermocount.training.validation import Validation

CLASSES = ("person", "bike", "stroller")
BRIEF = ("--epochs", 1, "--steps", 2, "--int8-steps", 1)

# On a busy machine, threads that wait for each other take many times longer than one.
torch.set_num_threads(1)


@pytest.fixture(scope="module")
def blocks(tmp_path_factory):
    """A set whose people are white blocks on black, so that the pixels tell where the boxes must be."""
    folder, rng = tmp_path_factory.mktemp("blocks"), np.random.default_rng(0)
    for number in range(8):
        picture = np.zeros((160, 192), np.uint8)
        boxes = np.array([(x, y, x + 14, y + 32) for x in range(10, 170, 45) for y in [rng.integers(10, 110)]])
        for left, top, right, bottom in boxes:
            picture[top:bottom, left:right] = 255
        write_yolo(folder / f"{number}.png", picture, boxes.astype(np.float32), [0] * len(boxes))
    return read_dataset(folder)


def batches_of(dataset, size=2):
    return Batches([Source(dataset, complete=("person",))], CLASSES, None, size, variety=0, seed=0)


def run(network, dataset, schedule, folder, validate=lambda _: {"set": 0.5}):
    return fit(network, batches_of(dataset), schedule, validate, folder)


def test_boxes_follow_their_people_through_zooms_flips_and_mosaics(blocks):
    batch = batches_of(blocks, 24)[0]
    assert len(batch.objects) > 60
    for crop, _, left, top, right, bottom in batch.objects.round().int().tolist():
        assert batch.pictures[crop, top:bottom, left:right].float().mean() > 190


def test_boxes_follow_their_people_when_a_crop_leans(blocks):
    upright = batches_of(blocks)._crop(np.random.default_rng(0), packed=False)
    crop = upright.leant(0.5, 0.5)
    assert 3 < len(crop.objects) == len(crop.people[0]) <= len(upright.objects)
    for x, y in ((crop.boxes()[:, :2] + crop.boxes()[:, 2:]) / 2).astype(int):
        assert crop.picture[y, x] > 190
    bikes_taught = crop.taught[1].astype(bool)
    assert (crop.picture[2::4, 2::4][bikes_taught] == 128).mean() > 0.9


def test_a_class_that_a_set_never_labels_is_not_taught_as_background(blocks):
    batch = batches_of(blocks)[0]
    unpadded = batch.pictures[:, ::4, ::4] != 128
    outputs = [output.detach().requires_grad_() for output in Network(CLASSES)(batch.pictures)]
    detection_loss(outputs, batch).backward()
    pulled = outputs[0].grad != 0
    assert pulled[:, 0][unpadded].float().mean() > 0.9
    assert not pulled[:, 1][unpadded].any()


def test_the_loss_is_least_for_the_right_box():
    nobody, person = torch.zeros(1, 1, 8, 8), torch.tensor([[0, 0, 20, 18, 32, 42.0]])
    batch = Batch(torch.zeros(1, 64, 64), torch.ones(1, 1, 16, 16), person, nobody, nobody)

    def loss(shift, zoom):
        outputs = [torch.zeros(1, depth, side, side) for side in (16, 8, 4) for depth in (1, 4)]
        cells = torch.arange(16) + 0.5
        outputs[1][0, 0], outputs[1][0, 1] = 6.5 + shift - cells, 7.5 - cells[:, None]
        outputs[1][0, 2:] = (torch.tensor([3, 6]) * zoom).log()[:, None, None]
        return detection_loss([*outputs, nobody], batch)

    assert loss(0, 1) < min(loss(0.2, 1), loss(-0.2, 1), loss(0, 1.1), loss(0, 0.9))


def test_the_density_target_holds_everybody_hidden_or_not_at_their_feet(blocks):
    plain = batches_of(blocks, 8)[0]
    assert plain.people.sum().item() == pytest.approx(len(plain.objects), rel=0.03)
    all_hidden = [replace(s, boxes=s.boxes[:0], classes=s.classes[:0], hidden=s.boxes) for s in blocks.samples]
    hidden = batches_of(replace(blocks, samples=all_hidden), 8)[0]
    assert len(hidden.objects) == 0
    assert hidden.people.sum() > 15

    people = people_by_cell(np.array([[30, 20, 42, 52]], np.float32), 16, 16)
    assert np.unravel_index(people.argmax(), people.shape) == (52 // 8, 36 // 8)


def test_the_density_loss_is_least_for_the_right_count_and_skips_unknown_places():
    people, known = torch.rand(1, 1, 16, 16, generator=torch.manual_seed(0)), torch.ones(1, 1, 16, 16)
    right, few, many = (density_losses((people * share).log(), people, known) for share in (1, 0.9, 1.1))
    assert right < min(few, many)
    assert density_losses(people + 3, people, 0 * known) == 0


def test_weights_from_before_the_density_head_open_whole(tmp_path):
    old = {key: value for key, value in shallow_weights().items() if "density" not in key}
    torch.save({"version": 1, "classes": CLASSES, "state": old}, tmp_path / "old.pt")
    network = Network.load(tmp_path / "old.pt").eval()
    torch.testing.assert_close({key: network.state_dict()[key] for key in old}, old)
    assert network(torch.from_numpy(next(square()).picture)[None])[-1].exp().sum() < 2


def test_weights_of_the_shallower_network_keep_its_shape_through_fine_tuning(tmp_path):
    torch.save({"version": 2, "classes": CLASSES, "state": shallow_weights()}, tmp_path / "old.pt")
    Network.load(tmp_path / "old.pt").with_classes(CLASSES).save(tmp_path / "new.pt")
    torch.testing.assert_close(Network.load(tmp_path / "new.pt").state_dict(), shallow_weights())


def shallow_weights():
    """Versions 1 and 2 have four blocks at stride 32."""
    state = Network.load(WEIGHTS / "detector.pt").state_dict()
    return {key: value for key, value in state.items() if not re.search("down_32_[4-9]", key)}


def test_what_moves_in_a_clip_is_ignored_unless_the_teacher_boxed_it():
    background = np.full((100, 100), 50, np.uint8)
    picture = background + 20  # the gain has drifted
    picture[20:60, 10:22] = picture[30:70, 60:72] = 200
    (ignored,) = unexplained_changes(picture, background, np.array([[10, 20, 22, 60]], np.float32))
    np.testing.assert_allclose(ignored, [60, 30, 72, 70], atol=4)


@pytest.mark.long
def test_a_network_learns_from_nothing(blocks, tmp_path):
    torch.manual_seed(0)
    *_, history = run(Network(CLASSES), blocks, Schedule(1, 150, 6e-3), tmp_path, Validation([blocks], CLASSES))
    assert history[-1].score > 0.8


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(blocks, tmp_path):
    schedule, whole, broken = Schedule(2, 2, 1e-3), tmp_path / "whole", tmp_path / "broken"
    whole.mkdir(), broken.mkdir()
    list(run(Network.load(WEIGHTS / "detector.pt"), blocks, schedule, whole))
    next(run(Network.load(WEIGHTS / "detector.pt"), blocks, schedule, broken))
    blank = Network(CLASSES, Network.load(WEIGHTS / "detector.pt").coarsest_blocks)
    assert len(list(run(blank, blocks, schedule, broken))) == 1
    torch.testing.assert_close(*(Network.load(folder / "detector.pt").state_dict() for folder in (whole, broken)))


@pytest.mark.parametrize(("strategy", "learning"), [("bottom-up", slice(6)), ("top-down", slice(-6, None))])
def test_in_epoch_two_only_six_layers_have_learnt(blocks, tmp_path, strategy, learning):
    network, before = Network(CLASSES), Network(CLASSES)
    before.load_state_dict(network.state_dict())
    list(run(network, blocks, Schedule(2, 1, 1e-3, strategy), tmp_path))
    changed = {
        key.split(".")[1] for key, value in network.state_dict().items() if not value.equal(before.state_dict()[key])
    }
    assert changed == set(list(network.units)[learning])


@pytest.mark.parametrize("kept", [False, True])
def test_kept_statistics_stay_as_they_were_while_their_layer_learns(blocks, tmp_path, kept):
    network, before = (Network.load(WEIGHTS / "detector.pt") for _ in range(2))
    list(run(network, blocks, Schedule(1, 1, 1e-3, kept_statistics=kept), tmp_path))
    now, then = (each.units["stem_4"].state_dict() for each in (network, before))
    assert now["norm.running_mean"].equal(then["norm.running_mean"]) == kept
    assert not any(now[key].equal(then[key]) for key in ("weight", "norm.weight", "norm.bias"))


def test_a_folded_layer_computes_what_its_convolution_and_normalisation_do():
    unit = Network.load(WEIGHTS / "detector.pt").units["stem_4"].eval()
    earlier = {"stem_2": torch.rand(1, 8, 16, 16, generator=torch.manual_seed(0))}
    folded = unit(earlier)
    unit.train().norm.eval()
    torch.testing.assert_close(folded, unit(earlier), atol=1e-4, rtol=0)


def test_a_run_that_stops_gaining_ends_early_and_keeps_its_best(blocks, tmp_path):
    scores, weights = iter([0.5, 0.7, 0.6, 0.6, 0.9]), []

    def validate(network):
        weights.append(network.get_parameter("units.stem_2.weight").clone())
        return {"set": next(scores)}

    assert len(list(run(Network(CLASSES), blocks, Schedule(9, 1, 1e-3, patience=2), tmp_path, validate))) == 4
    assert Network.load(tmp_path / "detector.pt").get_parameter("units.stem_2.weight").equal(weights[1])


@pytest.mark.parametrize(("scores", "share"), [([0.8, 0.79], 0.35), ([0.8, 0.7, 0.8], 0.2), ([0.8, 0.7, 0.7], 0)])
def test_fine_tuned_weights_go_as_far_back_as_val_allows_but_keep_their_heads(blocks, tmp_path, scores, share):
    start, scores, scored = Network.load(WEIGHTS / "detector.pt"), iter(scores), []

    def validate(network):
        scored.append(copy.deepcopy(network.state_dict()))
        return {"set": next(scores)}

    list(run(copy.deepcopy(start), blocks, Schedule(1, 2, 1e-2, slack=0.02), tmp_path, validate))
    kept, learnt, first = Network.load(tmp_path / "detector.pt").state_dict(), scored[0], start.state_dict()
    body = ("units.stem_4.weight", "units.stem_4.norm.running_var")
    for key, back in (*((key, share) for key in body), ("units.scores_4.weight", 0)):
        assert not learnt[key].allclose(first[key], atol=1e-4)
        torch.testing.assert_close(kept[key], (1 - back) * learnt[key] + back * first[key])


def test_both_exports_compute_what_the_network_does_and_sums_fit_16_bits(tmp_path):
    network, picture = Network.load(WEIGHTS / "detector.pt"), next(square()).picture
    free, folded = (FoldedNetwork(network, torch.from_numpy(picture)[None], bounded) for bounded in (False, True))
    (tmp_path / "a.onnx").write_bytes(to_onnx(free, record_for(CLASSES), rounded=False).SerializeToString())
    (tmp_path / "a.tflite").write_bytes(qdq_to_tflite(to_onnx(folded, record_for(CLASSES), rounded=True)))
    for name, source, tolerance in (("a.onnx", network, 0.001), ("a.tflite", folded, 0.15)):
        outputs = open_runtime(tmp_path / name).run(picture).values()
        for (values, scale, _), wanted in zip(outputs, source(torch.from_numpy(picture)[None]), strict=True):
            assert np.abs(values * scale - wanted.permute(0, 2, 3, 1).numpy(force=True)).mean() < tolerance
    assert max(largest_weight_sums(tmp_path / "a.tflite")) <= 511


def test_only_the_int8_model_gives_up_weights_too_large_for_the_16_bit_kernels():
    network, pictures = Network.load(WEIGHTS / "detector.pt"), torch.from_numpy(next(square()).picture)[None]
    network.get_parameter("units.down_32_3.norm.weight").data *= 4

    def largest_multiplier(bounded):
        units = [unit for unit in FoldedNetwork(network, pictures, bounded).units if "spread" in unit.layer.source]
        return max(float(unit.terms(rounded=True)[1].max()) / 63 / unit.step for unit in units)

    assert largest_multiplier(bounded=True) < 1 / 16 < largest_multiplier(bounded=False)


def test_a_silent_input_gives_whole_steps_which_every_runtime_rounds_alike(blocks):
    network, batches = Network.load(WEIGHTS / "detector.pt").eval(), batches_of(blocks)
    folded = FoldedNetwork(network, batches[0].pictures, bounded=True)
    learn_rounding(folded, network, batches, 2)
    steps = torch.cat([each.terms(rounded=True)[2] / each.step for each in folded.units if each.layer.groups > 1])
    torch.testing.assert_close(steps, steps.round(), atol=0.001, rtol=0)


def largest_weight_sums(path):
    graph, _ = load_graph(path)
    for operator in graph.operators:
        if "CONV" in operator.type:
            sizes = np.abs(graph.tensors[operator.inputs[1]].data.astype(int))
            yield sizes.sum((0, 1, 2) if "DEPTHWISE" in operator.type else (1, 2, 3)).max()


def test_u17_pictures_with_an_empty_label_file_or_none_train_as_background(blocks, tmp_path):
    data = tmp_path / "site"
    data.mkdir()
    for name in ("a", "b", "c"):
        shutil.copy(blocks.samples[0].path, data / f"{name}.png")
    (data / "a.txt").write_text("1 0.1 0.3 0.07 0.2\n")
    (data / "b.txt").touch()
    (data / "classes.txt").write_text("person\nCar\n")
    assert [len(sample.boxes) for sample in read_dataset(data).samples] == [1, 0, 0]
    earlier = blocks.samples[0].path.parent
    (outcome,) = thermocount(
        "train", "--data", data, "--earlier", earlier, "--out", tmp_path, *BRIEF, "--json"
    ).messages
    assert open_runtime(outcome["model"]).record.classes == (*CLASSES, "car")
    assert (outcome["reported"], outcome["confidence"]) == (["person"], 0.43)
    assert len(outcome["before"]) == len(outcome["int8_ap"]) == 2
    assert (tmp_path / "curves.png").exists()

    assert "another run" in thermocount("train", "--data", earlier, "--out", tmp_path, *BRIEF).refusal
    assert not thermocount("export", tmp_path / "detector.pt", "--data", data, "--out", tmp_path / "a.onnx").failed
    assert open_runtime(tmp_path / "a.onnx").record.classes == (*CLASSES, "car")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--strategy", "sideways"], "--strategy is one of"),
        (["--strategy", "bottom-up", "--scratch"], "needs trained weights"),
        (["--weights", WEIGHTS / "detector.tflite"], "is not a detector.pt"),
        (["--epochs", "0"], "--epochs"),
    ],
)
def test_a_run_that_makes_no_sense_is_refused(blocks, tmp_path, arguments, cause):
    assert cause in thermocount("train", "--data", blocks.samples[0].path.parent, "--out", tmp_path, *arguments).refusal


def test_the_teachers_boxes_need_a_head_and_other_heads_are_ignored():
    boxes = np.array([[x, 10 + x, x + 20, 70 + x] for x in (0, 50, 100, 300)], np.float32)
    heads = np.array([[10, 16], [60, 66], [110, 116], [200, 50]], np.float32)
    people, ignored = confirm_by_heads(boxes, np.full(4, 0.95, np.float32), heads)
    assert people.tolist() == boxes[:3].tolist()
    np.testing.assert_allclose(ignored, [[185, 41, 215, 110]], atol=0.01)
