import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from thermocount.data.cutouts import cut_people, cut_things, outline_mask, thermal_look
from thermocount.data.dataset import DEFAULT_CLASSES, Sample, as_boxes
from thermocount.data.formats import read_dataset
from thermocount.data.simulator import Scene
from thermocount.data.synthesis import simulated_pictures, write_pictures
from thermocount.paths import WEIGHTS
from thermocount.training import outliner
from thermocount.training.crops import Batches
from thermocount.training.job import Job, Tutoring
from thermocount.training.lessons import Lesson, lessons_from
from thermocount.training.loop import Schedule
from thermocount.training.loss import detection_loss, imitation_loss
from thermocount.training.material import Source
from thermocount.training.network import Network
from thermocount.training.run import train

torch.set_num_threads(1)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    write_pictures(simulated_pictures(Scene(), (8, 12), set()), 3, folder)
    return read_dataset(folder)


@pytest.fixture(scope="module")
def batches(scenes):
    return Batches([Source(scenes, complete=DEFAULT_CLASSES)], DEFAULT_CLASSES, None, 2, variety=0, seed=0)


@pytest.fixture(scope="module")
def shipped():
    return Network.load(WEIGHTS / "detector.pt").eval().requires_grad_(False)


def test_a_mirrored_lesson_mirrors_its_labels_and_answers_alike(batches, shipped):
    lesson = Lesson(batches[0], shipped(batches[0].pictures))
    mirrored = lesson.mirrored()
    assert not mirrored.pictures.equal(lesson.pictures)
    loss = detection_loss(lesson.answers, lesson.batch)
    assert detection_loss(mirrored.answers, mirrored.batch).item() == pytest.approx(loss.item(), rel=0.01)
    assert detection_loss(lesson.answers, mirrored.batch) > 2 * loss


def test_each_batch_is_shown_in_three_ways_with_the_same_loss_and_one_shape(batches, shipped):
    lessons = list(lessons_from(shipped, batches, range(4), torch.device("cpu")))
    plain = batches[0].pictures
    assert lessons[0].pictures.equal(plain)
    assert lessons[1].pictures.equal(torch.stack([plain[0], 255 - plain[1]]).flip(-1))
    assert lessons[2].pictures.equal(torch.stack([255 - plain[0], plain[1]]))
    assert lessons[3].pictures.equal(batches[1].pictures)
    assert len({each.batch.objects.shape for each in lessons}) == 1
    outputs = shipped(plain)
    torch.testing.assert_close(detection_loss(outputs, lessons[0].batch), detection_loss(outputs, batches[0]))


@pytest.mark.parametrize("output", [0, 1, -1])
def test_imitation_is_best_for_the_tutors_own_scores_boxes_and_density(batches, shipped, output):
    answers = shipped(batches[0].pictures)

    def loss(shift):
        outputs = [each.clone() for each in answers]
        outputs[output] += shift
        return imitation_loss(outputs, answers, batches[0])

    assert loss(0) < min(loss(-0.2), loss(0.2))


def test_a_photographed_person_glows_inside_the_outline_and_cuts_out(tmp_path):
    figure = np.array([[45, 10], [55, 10], [65, 90], [35, 90]], np.float32)
    photo, rng = np.full((100, 100), 90, np.uint8), np.random.default_rng(0)
    warmth, alpha = thermal_look(photo.astype(np.float32), [figure, figure - 500], rng)
    assert alpha.sum() == pytest.approx(1600, rel=0.1)
    assert 0.3 < warmth[alpha > 0.9].mean() < 1
    sample = Sample(tmp_path, as_boxes([0.35, 0.1, 0.65, 0.9]), np.array([0]), outlines=[figure / 100])
    assert len(list(cut_people(photo, sample, 0, True, rng))) == 1
    # In a thermal picture the warmth is the person's own, and somebody who has none is no use.
    assert not list(cut_people(photo, sample, 0, False, rng))
    warm = (90 + 100 * outline_mask([figure], photo.shape)).astype(np.uint8)
    assert len(list(cut_people(warm, sample, 0, False, rng))) == 1


@pytest.mark.parametrize("field", ["boxes", "ignored"])
def test_nothing_labelled_or_ignored_is_cut_out_as_a_thing(tmp_path, field):
    y, x = np.ogrid[:100, :100]
    picture = (200 / (1 + np.exp(np.hypot((x - 50) * 2, y - 50) - 20))).astype(np.uint8)
    empty, rng = Sample(tmp_path, as_boxes(), np.array([])), np.random.default_rng(0)
    assert list(cut_things(picture, empty, rng))
    assert not list(cut_things(picture, replace(empty, **{field: as_boxes([0.4, 0.3, 0.6, 0.7])}), rng))


def test_stored_outlines_are_read_without_the_segmenter(scenes, tmp_path):
    polygon = [[0.1, 0.1], [0.2, 0.1], [0.2, 0.3]]
    (tmp_path / "a.json").write_text(json.dumps({scenes.samples[1].path.name: [polygon]}))
    outlined = outliner.with_outlines(scenes, tmp_path / "a.json").samples
    assert [len(each.outlines) for each in outlined] == [0, 1, 0]
    np.testing.assert_allclose(outlined[1].outlines[0], polygon)


@pytest.mark.long
def test_the_segmenter_outlines_a_figure_where_it_stands():
    figure = np.array([[95, 40], [105, 40], [120, 140], [80, 140]], np.float32)
    mask = outline_mask([figure], (160, 200))
    (found,) = outliner.outline_people([((50 + 150 * mask).astype(np.uint8), as_boxes([80, 40, 120, 140])[0])])
    assert np.abs(outline_mask(found, mask.shape) - mask).sum() < 0.1 * mask.sum()


@pytest.mark.long
def test_a_tutored_run_trains_its_tutor_once_and_ends_in_a_model(scenes, tmp_path):
    source, brief = Source(scenes, complete=DEFAULT_CLASSES), Schedule(1, 2, 1e-4, keep_last=True)
    start = Network.load(WEIGHTS / "detector.pt")
    job = Job(DEFAULT_CLASSES, [source], [scenes], brief, start, batch=2, rounding_steps=1)
    job = replace(job, tutoring=Tutoring(brief, 2, source))
    train(job, tmp_path)
    written = (tmp_path / "tutor/tutor.pt").stat().st_mtime_ns
    outcome = train(replace(job, schedule=replace(brief, epochs=2)), tmp_path)
    assert (tmp_path / "tutor/tutor.pt").stat().st_mtime_ns == written
    assert outcome.int8_ap[scenes.name] > 0.5
