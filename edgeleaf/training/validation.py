"""The photos on which choices are made."""

from edgeleaf.data.dataset import Dataset, Photo
from edgeleaf.errors import UsageError

# Past this many, more photos hardly sharpen a choice, and the teachers are slow.
_MOST_PHOTOS = 1000


def validation_photos(dataset: Dataset) -> list[Photo]:
    """The validation split, or a sample of a large one. Digests are as good as a shuffle."""
    photos = sorted(dataset.subset("val"), key=lambda photo: photo.digest)[:_MOST_PHOTOS]
    if not photos:
        raise UsageError("There are too few photos to keep any for validation. Add more of each class.")
    return photos
