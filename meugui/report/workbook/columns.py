"""The names by which the sheets that are read back, and their columns, are known."""

PARAMETERS, SERIES = "Parameters", "Series"
PARAMETER = "Parameter"
# With the field of a parameter that each holds.
NUMBERS = {"Value": "value", "Low": "low", "High": "high"}
TEXTS = {"Distribution": "distribution", "Group": "group", "Note": "note"}
KEY, VALUE, NOTE = "Key", "Value", "Note"
