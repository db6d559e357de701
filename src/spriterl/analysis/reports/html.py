"""Pages that need no other file. Whatever goes into one is escaped."""

import base64
import io
from typing import Any

from jinja2 import Environment, PackageLoader
from PIL import Image


def render(template: str, **values: Any) -> str:
    loader = PackageLoader("spriterl.analysis.reports")
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.filters["percent"] = "{:.0%}".format
    return environment.get_template(template).render(values)


def png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()
