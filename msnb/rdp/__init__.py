"""The relative distance plane: distances, projection, census and classification in it."""

from msnb.rdp._census import Census, census, centroid_name as centroid_name, search_alpha_beta
from msnb.rdp._distances import METRICS
from msnb.rdp._estimators import RDPClassifier, RDPMap
from msnb.rdp._outliers import outliers
from msnb.rdp._projection import Projection, discriminant, project

__all__ = [
    "METRICS", "Census", "Projection", "RDPClassifier", "RDPMap", "census", "discriminant",
    "outliers", "project", "search_alpha_beta",
]  # fmt: skip
