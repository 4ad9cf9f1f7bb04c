import zipfile

import pytest

from inkproof.data.importers.layouts import recognise
from inkproof.data.importers.source import open_source
from inkproof.errors import InputError
from tests.helpers import write_files

G, F = "genuine", "forged"


def read(folder, files, dataset="own", **options):
    with open_source(write_files(folder, files)) as source:
        layout = recognise(source, dataset, **options)
    return layout.name, {entry.path: (entry.writer, entry.label) for entry in layout.entries}


LAYOUTS = [
    ("CEDAR", {"x/full_org/original_7_1.png": ("7", G), "x/full_forg/forgeries_7_1.png": ("7", F)}),
    ("CEDAR", {"7/original_7_1.PNG": ("7", G), "7/forgeries_7_1.png": ("7", F)}),
    ("BHSig260 Bengali", {"Bengali/001/B-S-1-G-01.tif": ("1", G), "Bengali/2/B-S-2-F-01.tif": ("2", F)}),
    ("BHSig260 Hindi", {"123/H-S-124-G-01.tif": ("123", G), "124/H-S-124-G-01.tif": ("124", G)}),
    ("UTSig", {"Genuine/3/1.tif": ("3", G), "Forgery/Opposite Hand/3/1.tif": ("3", F)}),
    ("ChiSig", {"签名-7-1.jpg": ("签名-7", G), "签名-107-1.jpg": ("签名-7", F)}),
    ("LABEL/WRITER/*", {"Genuine/01/1.png": ("01", G), "Genuine/02/1.png": ("02", G), "Forged/01/1.png": ("01", F)}),
    ("WRITER/*", {"a/original_1_1.png": ("a", G), "b/original_1_1.png": ("b", G)}),
    ("WRITER/LABEL/*", {"签/genuine/签-101-1.jpg": ("签", G), "名/forged/名-1-1.jpg": ("名", F)}),
    ("WRITER/LABEL/*", {"a/Genuine/1.png": ("a", G), "a/FORGED/1.png": ("a", F), "b/real/1.png": ("b", G)}),
    ("WRITER/LABEL/*", {"export/a/1.png": ("a", G), "export/a/forgery/1.png": ("a", F), "export/b/1.png": ("b", G)}),
    ("LABEL/WRITER/*", {"Offline Genuine/a/1.png": ("a", G), "Offline Forgeries/b/1.png": ("b", F)}),
    ("WRITER/LABEL/*", {"forgery/a/real/1.png": ("a", G), "forgery/b/fake/1.png": ("b", F)}),
    ("WRITER/*", {"Ana/0a1b2c3f-4f11-9f00.png": ("Ana", G), "Ana Real/1.png": ("Ana Real", G)}),
    ("WRITER beside WRITER_forg", {"001/1.png": ("001", G), "001_forg/1.png": ("001", F), "002/1.png": ("002", G)}),
    ("WRITER beside WRITER_forg", {"train/a/1.png": ("a", G), "test/b/1.png": ("b", G), "test/b_Forg/1.png": ("b", F)}),
    ("WRITER/*", {"my scans/NA/1.JPG": ("NA", G), "my scans/=1+1/1.jpeg": ("=1+1", G)}),
    ("WRITER/*", {"bank/sig01/1.png": ("sig01", G), "bank/sig02/1.png": ("sig02", G)}),
]


@pytest.mark.parametrize(("name", "expected"), LAYOUTS)
def test_layouts_are_recognised(tmp_path, name, expected):
    strays = ["Thumbs.db", "__MACOSX/a/._1.png", "a/.hidden.png", "Readme.txt"]
    assert read(tmp_path, [*expected, *strays]) == (name, expected)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["real/1.png", "forgery/1.png"], "no folder names a writer"),
        (["set/Offline Genuine/1.png", "set/Offline Forgeries/1.png"], "no folder names a writer"),
        (["bank/real/1.png", "bank/train/1.png", "bank/a/1.png"], "no folder names a writer"),
        (["train/1.png", "test/1.png"], "no folder names a writer"),
        (["bank/real/1.png", "bank/forgery/1.png"], "may be the only writer"),
        (["1.png", "2.png"], "no folder names a writer"),
        (["a/genuine/1.png", "a/questioned/1.png", "b/genuine/1.png"], "could be the writer"),
        (["north/a/1.png", "south/b/1.png"], "could be the writer"),
        (["train/a/1.png", "test/a/1.png", "test/b/1.png"], "one writer or several"),
        (["a/1.png", "a/forged_1.png", "b/1.png"], "named like a forgery"),
        (["a/a-G-01.png", "a/a-F-01.png", "b/1.png"], "named like a forgery"),
        (["a/1.png", "a_f/1.png"], "forgeries of 'a'"),
        (["a/1.png", "forg_a/1.png"], "unclear"),
        (["genuine/a_forg/1.png", "genuine/b/1.png", "forged/b/1.png"], "unclear"),
        (["001_G/1.png", "001_F/1.png"], "forgeries of '001_G'"),
        (["G001/1.png", "F001/1.png"], "forgeries of 'G001'"),
        (["001/1.png", "001f/1.png"], "forgeries of '001'"),
        (["001/g_001_1.png", "001/f_001_1.png", "002/1.png"], "named like a forgery"),
        (["001/1.png", "001/cf-001-01.png", "002/1.png"], "named like a forgery"),
        (["001/s001g1.png", "001/s001f1.png", "002/1.png"], "named like a forgery"),
        (["dataset1/real/1.png", "dataset2/forge/1.png"], "no folder names a writer"),
        (["forgeries_2024/a/1.png", "forgeries_2024/b/1.png"], "may not hold genuine"),
        (["signature_forgery/a/1.png", "signature_forgery/b/1.png"], "every image a forgery"),
        (["Tom Forge/1.png", "Tom/1.png"], "unclear"),
        (["01/1.png", "1/1.png"], "may be one"),
        (["original_1_1.png", "original_1_2.png", "other.png"], "named otherwise"),
        (["Bengali/1/B-S-1-G-01.tif", "Hindi/1/H-S-1-G-01.tif"], "bhsig-b or bhsig-h"),
        ({"a/1.png": b"", "b/1.png": b"", "t.csv": b"name,bad\n1.png,1"}, "t.csv may hold labels"),
        (["notes.txt"], "no images"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(tmp_path, files)
    assert str(tmp_path) in str(refusal.value)


def test_one_writer_can_be_appended(tmp_path):
    expected = {"new/a/genuine/1.png": ("a", G), "new/a/forged/1.png": ("a", F)}
    assert read(tmp_path, list(expected), append=True) == ("WRITER/LABEL/*", expected)


def test_a_folder_of_many_writers_is_not_appended_as_one(tmp_path):
    with pytest.raises(InputError, match="may be the only writer"):
        read(tmp_path, ["march/ana_1.png", "march/bob_1.png"], append=True)


def test_the_sources_own_name_can_be_the_label(tmp_path):
    expected = {"a/1.png": ("a", F), "a/2.png": ("a", F)}
    assert read(tmp_path / "forged", list(expected), append=True) == ("LABEL/WRITER/*", expected)


def test_a_pattern_that_reads_two_ways_is_refused(tmp_path):
    with pytest.raises(InputError, match="'ana' or 'ana_lee'"):
        read(tmp_path, ["ana_lee_1.png"], pattern="{writer}_*.png")


def test_the_dataset_name_chooses_a_half_of_bhsig260(tmp_path):
    files = ["Bengali/1/B-S-1-G-01.tif", "Hindi/1/H-S-1-G-01.tif"]
    assert read(tmp_path, files, "bhsig-h") == ("BHSig260 Hindi", {files[1]: ("1", G)})


@pytest.mark.parametrize("pattern", ["{label}/{writer}_*.png", r"(?:(?P<forged>fake)|real)/(?P<writer>\d+)_"])
def test_patterns(tmp_path, pattern):
    expected = {"x/real/12_b.png": ("12", G), "x/fake/12_a.png": ("12", F)}
    assert read(tmp_path, list(expected), pattern=pattern) == ("pattern", expected)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{writer}_*.jpg", "does not match"),
        ("{writer}_*.png", "no {label}"),
        ("{writer}/*", "named like a label"),
        ("*/{label}_{writer}.png", "unclear"),
        ("*.png", "needs {writer}"),
        ("(?P<writer>", "not valid"),
    ],
)
def test_bad_patterns(tmp_path, pattern, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, ["fake/12_a.png"], pattern=pattern)


IMAGES = {"img/1.png": b"1", "img/2.png": b"2"}


@pytest.mark.parametrize(
    "text",
    [
        "path,writer,label\nimg/1.png,007,genuine\nimg/2.png,007,forged\n",
        "\ufeffPath;Writer ID;Label\r\nimg\\1.png;007;Genuine\r\nIMG/2.PNG;007;FORGERY\r\n",
        "Scans, by writer\n\nlabel\tfile\twriter\tnote\nreal\t./img/1.png\t007\n\t\t\t\nfake\timg/2.png\t 007 \tx\n\n",
        'sep=;\n"path";"writer";"label";\n"img/1.png";"007";"g";\npath;writer;label\n"img/2.png";"007";"f";\n',
    ],
)
def test_manifests_as_people_save_them(tmp_path, text):
    expected = {"img/1.png": ("007", G), "img/2.png": ("007", F)}
    assert read(tmp_path, IMAGES | {"list.CSV": text.encode()}) == ("manifest", expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"path,writer,label\nimg/1.png,a,1\n", "line 2: the label '1' is unclear"),
        (b"path,writer,label\nimg/1.png,a\n", "line 2: the label is empty"),
        (b"path,writer,is_forged\nimg/1.png,a,yes\n", "may hold labels"),
        (b"path,writer,ok\nimg/1.png,a,0\nimg/2.png,a,1\n", "may hold labels"),
        (b"path,writer,category\nimg/1.png,a,G\nimg/2.png,a,F\n", "may hold labels"),
        (b"path,writer,verdict\nimg/1.png,a,forged\n", "may hold labels"),
        (b"path,writer\nimg/1.png,a\nimg/3.png,a\n", "line 3: 'img/3.png' is not a file"),
        (b"path,writer\n../secret.png,a\n", "is not a file in"),
        (b"path,writer\nimg/1.png,a,b\n", "more cells"),
        (b"path,file,writer\nimg/1.png,img/2.png,a\n", "two columns"),
        ("path,writer\nimg/1.png,Zoë\n".encode("cp1252"), "not UTF-8"),
        ("path,writer\nimg/1.png,a\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_manifests_name_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"list\.csv.*{cause}"):
        read(tmp_path, IMAGES | {"list.csv": text})


@pytest.mark.parametrize("name", ["../a/1.png", "/a/1.png", "a\\..\\..\\1.png", "C:/a/1.png"])
def test_an_archive_cannot_point_outside_itself(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "scans.zip", "w") as archive:
        archive.writestr(name, b"")
    with pytest.raises(InputError, match="points outside"), open_source(tmp_path / "scans.zip"):
        pass
