"""tau-bench result files, in the original format (tau1) and the later one (tau2 and tau3)."""

from benchlake.ingest.importer import Importer
from benchlake.ingest.tau.runs import detect, read

IMPORTER = Importer(detect, read)
