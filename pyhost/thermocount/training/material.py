"""The sets that a run learns from, and how each is used."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thermocount import _core
from thermocount.data.composer import Cast, drawn_sprites
from thermocount.data.cutouts import cut_people, cut_things
from thermocount.data.dataset import DEFAULT_CLASSES, Dataset
from thermocount.data.sources import read_picture
from thermocount.progress import track
from thermocount.training.architecture import record_for

_CACHED_PICTURES = 12_000
_MOST_PICTURES_CUT = 4_000
_FEWEST_CUT_OUTS = 50


@dataclass(frozen=True)
class Source:
    dataset: Dataset
    share: float = 1.0
    """How often it is drawn from, against the other sources."""
    zoom: tuple[float, float] = (0.7, 1.4)
    """The range of sizes that its pictures are shown at; 1 is the size that `prepare` gives them."""
    complete: tuple[str, ...] = ()
    """Classes that are labelled wherever they appear. No other is taught as background."""
    visible_light: bool = False
    cut_out: bool = False
    """Whether its people are pasted into other pictures."""
    outlined: bool = False
    """Whether a segmenter outlines them first. Small people are better cut out by their warmth."""
    things: bool = False
    """Whether what stands out in it unlabelled is surely nobody, and is pasted as such."""


@lru_cache(_CACHED_PICTURES)
def picture_of(path: Path) -> NDArray[np.uint8]:
    return read_picture(path)


@cache
def prepared_zoom(rows: int, columns: int) -> float:
    _, layout = _core.prepare(np.zeros((rows, columns), np.uint8), _core.ModelRecord(record_for(["person"]).to_json()))
    return layout.content[0] / columns


def gather_cast(sources: Sequence[Source], classes: Sequence[str], drawn: int, seed: int) -> Cast:
    """People and things cut from the sources, and `drawn` simulated ones of each."""
    rng = np.random.default_rng(seed)
    person = classes.index("person")
    things = [
        sprite
        for source in sources
        if source.things
        for sample in track(source.dataset.samples[:_MOST_PICTURES_CUT], f"Cutting things from {source.dataset.name}")
        for sprite in cut_things(picture_of(sample.path), sample, rng)
    ]
    cast = Cast([drawn_sprites("person", drawn, rng)], drawn_sprites("clutter", drawn, rng) + things, person=person)
    for source in (source for source in sources if source.cut_out):
        samples = source.dataset.with_classes(classes).samples[:_MOST_PICTURES_CUT]
        usable = [sample for sample in samples if sample.outlines or not source.visible_light]
        people = [
            sprite
            for sample in track(usable, f"Cutting people from {source.dataset.name}")
            for sprite in cut_people(picture_of(sample.path), sample, person, source.visible_light, rng)
        ]
        # A handful of people, pasted as often as thousands, would be learnt by heart.
        if len(people) >= _FEWEST_CUT_OUTS:
            cast.people.append(people)
    if len(cast.people) > 2:
        cast.people.append(cast.people[0])  # drawn people have the most varied poses and views
    for name in DEFAULT_CLASSES[1:]:
        if name in classes:
            cast.others[classes.index(name)] = drawn_sprites(name, drawn // 10 + 1, rng)
    return cast
