from collections import Counter
from itertools import combinations

import pandas as pd
import pytest

from inkproof.config import Split
from inkproof.data.manifest import Entry
from inkproof.data.pairs import make_pairs
from inkproof.data.splits import split_people
from inkproof.errors import InputError


def manifest(writers, genuine=3, forged=0, person=lambda writer: writer):
    labels = ["genuine"] * genuine + ["forged"] * forged
    rows = [Entry.of(f"{w}/{n}", str(w), label, str(person(w))) for w in writers for n, label in enumerate(labels)]
    return pd.DataFrame(rows).assign(arrival=0)


def split(images, seed=0, layout="own"):
    return split_people(images, images, layout, Split(seed=seed))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("size", [6, 9, 60])
def test_every_split_is_usable_and_stays_put_when_writers_are_appended(seed, size):
    first = manifest(range(size))
    before = split(first, seed)
    assert len(Counter(before.values())) == 3 and min(Counter(before.values()).values()) >= 2
    grown = pd.concat([first, manifest(range(size, size + 30)).assign(arrival=1)], ignore_index=True)
    assert before.items() <= split(grown, seed).items()


@pytest.mark.parametrize("seed", range(10))
def test_more_images_of_known_writers_move_nobody(seed):
    first = pd.concat([manifest(range(8)), manifest(range(8, 12), genuine=1)], ignore_index=True)
    grown = pd.concat([first, manifest(range(8, 12)).assign(arrival=1)], ignore_index=True)
    assert split(first, seed) == split(grown, seed)


def test_a_large_datasets_split_depends_on_names_and_seed_alone():
    splits = split(manifest(range(1000)))
    assert split(manifest(range(100))).items() <= splits.items()
    assert Counter(splits.values()) == pytest.approx({"train": 600, "validation": 200, "test": 200}, abs=40)
    assert splits != split(manifest(range(1000)), seed=1)


def test_a_public_dataset_has_its_papers_counts_for_every_seed():
    splits = [split(manifest(range(55)), seed, "CEDAR") for seed in (0, 1)]
    assert all(Counter(each.values()) == {"train": 40, "validation": 10, "test": 5} for each in splits)
    assert splits[0] != splits[1]


@pytest.mark.parametrize("images", [manifest(range(5)), manifest(range(50), genuine=1)])
def test_too_little_data_is_refused(images):
    with pytest.raises(InputError, match="6 in all"):
        split(images)


def test_the_papers_protocol_plus_random_forgeries():
    images = manifest(range(4), genuine=24, forged=30, person=lambda writer: writer // 2).rename(lambda row: 2 * row)
    pairs = make_pairs(images, 500, seed=0)
    reference, query = (images.loc[pairs[side]].reset_index() for side in ("reference", "query"))

    assert set(pairs.groupby([reference.writer, "kind"]).size()) == {276} and len(pairs) == 4 * 3 * 276
    assert not pairs.duplicated().any() and set(reference.label) == {"genuine"}
    assert ((query.label == "forged") == (pairs.kind == "skilled")).all()
    assert ((query.writer != reference.writer) == (pairs.kind == "random")).all()
    assert (query.person != reference.person)[pairs.kind == "random"].all()
    own = pairs[(pairs.kind == "genuine") & (reference.writer == "0")]
    assert set(zip(own.reference, own["query"], strict=True)) == set(combinations(range(0, 48, 2), 2))
    assert pairs.equals(make_pairs(images, 500, seed=0)) and not pairs.equals(make_pairs(images, 500, seed=1))


def test_pairs_are_capped_and_counts_may_be_uneven():
    images = pd.concat([manifest([0], genuine=3000), manifest([1], genuine=1), manifest([2], 2, 1)], ignore_index=True)
    assert Counter(make_pairs(images, 50, seed=0).kind) == {"genuine": 51, "skilled": 1, "random": 51}
