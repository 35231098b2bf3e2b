"""The panel that answers each registered analysis's question."""

from functools import partial
from importlib import import_module
from typing import cast

from PySide6.QtWidgets import QWidget

from engine.narration.registry import Analysis
from meugui.document.document import Document
from meugui.solving.controller import SolveController

# The analyses with controls of their own. Any other is set out by ``FindingsPanel``.
_OWN_PANELS = {
    "frontier": "FrontierPanel",
    "over_time": "OverTimePanel",
    "uncertainty": "UncertaintyPanel",
    "risk": "RiskPanel",
    "information": "InformationPanel",
    "sensitivity": "SensitivityPanel",
    "what_if": "WhatIfPanel",
    "scenarios": "ScenariosPanel",
    "comparison": "ComparisonPanel",
    "strategy_tree": "StrategyTreePanel",
}


def import_analysis_panels() -> None:
    for name in (*_OWN_PANELS, "findings"):
        import_module(f"meugui.analysis.{name}")


def analysis_panel(analysis: Analysis, document: Document, controller: SolveController) -> QWidget:
    if own := _OWN_PANELS.get(analysis.name):
        make = getattr(import_module(f"meugui.analysis.{analysis.name}"), own)
    else:
        make = partial(import_module("meugui.analysis.findings").FindingsPanel, analysis)
    panel = make(document, controller)
    panel.heading.setText(analysis.question)
    return cast(QWidget, panel)
