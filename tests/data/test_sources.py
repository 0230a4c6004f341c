import json

import pytest

from edgeleaf.data.sources import list_sources
from edgeleaf.errors import UsageError


def listed(*sources, label_map=None):
    return {entry.path.name: (entry.label, entry.split) for entry in list_sources(sources, label_map).entries}


POOL = (None, "unlabeled")
A, B = ("a", None), ("b", None)
LAYOUTS = {
    "class folders": {"a/1.jpg": A, "b/2.JPG": B, "b/monday/3.png": B, "4.jpg": POOL},
    "wrapped twice": {"zip/set/a/1.jpg": A, "zip/set/b/2.jpg": B},
    "any case": {
        "zip/Train/a/1.jpg": ("a", "train"),
        "zip/VALID/a/2.jpg": ("a", "val"),
        "zip/Test Set/a/3.jpg": ("a", "test"),
        "zip/unlabelled/4.jpg": POOL,
    },
    "splits inside classes": {"a/train/1.jpg": ("a", "train"), "b/validation/2.jpg": ("b", "val")},
    "test without labels": {"train/a/1.jpg": ("a", "train"), "test/2.jpg": POOL},
    "cassava 2019": {"train/cbb/1.jpg": ("cbb", "train"), "test/0/2.jpg": POOL, "extraimages/3.jpg": POOL},
    "cassava 2019, each part in its own folder": {
        "train/train/cbb/1.jpg": ("cbb", "train"),
        "test/test/0/2.jpg": POOL,
        "extraimages/extraimages/3.jpg": POOL,
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_with_junk_in_them(touch, layout):
    junk = ["__MACOSX/a/._1.jpg", ".ipynb_checkpoints/9.jpg", "._8.jpg", "Thumbs.db", "notes/read.txt"]
    expected = {name.rpartition("/")[2]: place for name, place in LAYOUTS[layout].items()}
    assert listed(touch(*LAYOUTS[layout], *junk)) == expected


@pytest.mark.parametrize("source", ["", "zip", "zip/train.csv"])
def test_cassava_2020(touch, source):
    root = touch("zip/train_images/1.jpg", "zip/train_images/2.jpg", "zip/test_images/3.jpg")
    (root / "zip/train.csv").write_text("image_id,label\n1.jpg,0\n2.jpg,1\n")
    (root / "zip/sample_submission.csv").write_text("image_id,label\n3.jpg,1\n")
    (root / "zip/label_num_to_disease_map.json").write_text('{"0": "Blight (CBB)", "1": "Healthy"}')
    assert listed(root / source) == {
        "1.jpg": ("Blight (CBB)", "train"),
        "2.jpg": ("Healthy", "train"),
        "3.jpg": POOL,
    }
    (root / "map.json").write_text('{"0": "cbb"}')
    assert list_sources([root / source], root / "map.json").display_names["en"]["cbb"] == "Blight (CBB)"


TABLES = {
    "plain": "image,label\nimg/1.jpg,NA\nimg/é 2.jpg,007\n",
    "Excel in Europe": "\ufeffsep=;\r\nFile Name;CLASS;\r\nimg\\1.jpg;NA;\r\n;;\r\nimg\\é 2.jpg;007;\r\n",
    "title and tabs": "Survey, March\n\nid\tPhoto\tDisease\n1\t1.jpg\tNA\n\n2\té 2.jpg\t007\n",
    "another machine": "path|label\nC:\\Users\\a\\IMG\\1.JPG|NA\nC:\\Users\\a\\img\\e\u0301 2.jpg|007\n",
    "quoted, no extensions": '"image_id";"label"\n"1";"NA"\n"é 2";"007"\n',
    "number beside name": "image, label, class_name\nimg/1.jpg, 0, NA\nimg/é 2.jpg, 1, 007\n",
}


@pytest.mark.parametrize("form", TABLES)
def test_tables_as_spreadsheets_save_them(touch, form):
    root = touch("img/1.jpg", "img/é 2.jpg")
    (root / "labels.csv").write_bytes(TABLES[form].encode())
    assert listed(root / "labels.csv") == listed(root) == {"1.jpg": ("NA", None), "é 2.jpg": ("007", None)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a/1.jpg,x\n", "needs a header row"),
        (b"", "needs a header row"),
        (b"image,label\n", "names no photo"),
        (b"image,label,class\na/1.jpg,x,p\nb/1.jpg,x,q\n", "'label' and 'class'"),
        (b"image,label\n1.jpg,x\n", "could be .*a.1.jpg or .*b.1.jpg"),
        (b"image,label\na/1.jpg,rust, severe\n", "line 2: 3 cells under 2"),
        (b'image,label\na/1.jpg,"rust\nb/1.jpg,x\n', "line 2.*quotation"),
        (b"image,label,split\na/1.jpg,x,trian\n", "'trian' is no split"),
        (b"image,label\nc/1.jpg,x\n", "None of the photos"),
        ("image,label\na/1.jpg,é\n".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_unusable_table_names_the_cause(touch, content, cause):
    table = touch("a/1.jpg", "b/1.jpg") / "labels.csv"
    table.write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        list_sources([table])


def test_missing_photo_is_not_taken_from_another_folder(touch):
    root = touch("train_images/1.jpg", "test_images/2.jpg")
    (root / "train.csv").write_text("image,label\n1.jpg,a\n2.jpg,b\n")
    assert [path.name for path, _ in list_sources([root / "train.csv"]).skipped] == ["2.jpg"]


def test_saved_predictions_do_not_replace_the_folders(touch):
    root = touch("a/1.jpg", "b/2.jpg")
    (root / "out.csv").write_text("path,label,confidence\na/1.jpg,b,0.9\nb/2.jpg,b,0.9\n")
    assert listed(root) == {"1.jpg": A, "2.jpg": B}


@pytest.mark.parametrize("name", ["map.csv", "map.json"])
def test_label_map_joins_drops_and_tells_sources_apart(touch, name):
    root = touch("x/0/1.jpg", "x/CMD/2.jpg", "y/0/3.jpg", "y/weed/4.jpg", "y/mosaic/5.jpg")
    names = {"x/0": "a", "y/0": "b", "cmd": "mosaic", "weed": ""}
    rows = "from,to\n" + "".join(f"{old},{new}\n" for old, new in names.items())
    (root / name).write_text(rows if name.endswith("csv") else json.dumps(names))
    mosaic = ("mosaic", None)
    found = listed(root / "x", root / "y", label_map=root / name)
    assert found == {"1.jpg": A, "2.jpg": mosaic, "3.jpg": B, "5.jpg": mosaic}


def test_spellings_join_and_display_names_follow(touch):
    names = ["train/Leaf_Spot/1.jpg", "train/Leaf_Spot/2.jpg", "test/leaf spot/3.jpg"]
    root = touch(*names, "train/1_11/4.jpg", "train/11_1/5.jpg")
    (root / "display_names.csv").write_text("label,sw\nleaf spot,Madoa\nother,x\n")
    listing = list_sources([root])
    assert {entry.label for entry in listing.entries} == {"Leaf_Spot", "1_11", "11_1"}
    assert listing.spellings == [["Leaf_Spot", "leaf spot"]]
    assert listing.display_names["sw"] == {"Leaf_Spot": "Madoa"}
