"""The diagram, its edit rules and its validation."""

# Imported here so that they are found as engine.edits and so on.
from engine.model import arc_edits as arc_edits
from engine.model import edits as edits
from engine.model import parameter_edits as parameter_edits
from engine.model import scenario_edits as scenario_edits
from engine.model import state_edits as state_edits
from engine.model import submodel_edits as submodel_edits
