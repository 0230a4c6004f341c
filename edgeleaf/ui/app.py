"""The script that Streamlit runs, from the top, after every click."""

import sys

from edgeleaf.ui.frame import show_frame
from edgeleaf.ui.launch import Choices

show_frame(Choices.from_arguments(sys.argv[1:]))
