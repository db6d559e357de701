"""A playtest's result as JUnit XML, which CI services show as tests."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from spriterl.analysis.playtest.suspects import KINDS
from spriterl.core.names import shell_command

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit(name: str, result: Mapping[str, Any]) -> str:
    cases = list(_cases(result))
    counts = {"tests": len(cases), "failures": sum(text is not None for *_, text in cases)}
    totals = {key: str(count) for key, count in counts.items()} | {"time": str(result["seconds"])}
    suites = Element("testsuites")
    suite = SubElement(suites, "testsuite", totals, name=f"playtest {name}", errors="0")
    for kind, title, text in cases:
        case = SubElement(suite, "testcase", classname=f"{name}.{kind}", name=title)
        if text is not None:
            SubElement(case, "failure", type=kind, message=title).text = text
    indent(suites)
    return _NOT_XML.sub("?", tostring(suites, "unicode", xml_declaration=False)) + "\n"


def _cases(result: Mapping[str, Any]) -> Iterator[tuple[str, str, str | None]]:
    """Yield each test's class, its name, and the text of its failure if it has one."""
    for kind in KINDS:
        findings = [finding for finding in result["findings"] if finding["kind"] == kind]
        for finding in findings:
            command = shell_command("spriterl", "replay", finding["episode"])
            yield kind, finding["summary"], f"{finding['detail']}\n\nTo see it again: {command}"
        if not findings:
            yield kind, f"no {kind.replace('_', ' ')} is found", None
    for finding in result["mended"]:
        yield finding["kind"], finding["summary"], None
    if goal := result["goal"]:
        yield "goal", f"{goal['expression']} is reached", goal["nearest"]
