"""The relative distance plane: distances, projection, census and classification in it."""

from typing import TYPE_CHECKING

from msnb._lazy import lazy_names
from msnb.rdp._census import Census, census, search_alpha_beta
from msnb.rdp._distances import METRICS
from msnb.rdp._mapping import discriminant, project
from msnb.rdp._outliers import outliers
from msnb.rdp._projection import Projection
from msnb.rdp._references import centroid_name as centroid_name
from msnb.rdp._settings import ViewSettings
from msnb.rdp._sketch import Cloud as Cloud, Sketch as Sketch, plane_directions as plane_directions

if TYPE_CHECKING:
    from msnb.rdp._estimators import RDPClassifier, RDPMap

__all__ = [
    "METRICS", "Census", "Projection", "RDPClassifier", "RDPMap", "ViewSettings", "census",
    "discriminant", "outliers", "project", "search_alpha_beta",
]  # fmt: skip

if not TYPE_CHECKING:
    # Only the estimators need scikit-learn, which takes a second to import.
    __getattr__, __dir__ = lazy_names(__name__, {"_estimators": ["RDPClassifier", "RDPMap"]})
