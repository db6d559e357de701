"""Getting a seed to a game, through wrappers whose `reset` may take none."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

_KEYWORDS = frozenset({"seed", "options"})


def takes_keywords(stack: Sequence[Any]) -> bool:
    """Whether a plain `reset(seed=..., options=...)` gets through all these layers."""
    return all(_taken(layer) == _KEYWORDS for layer in stack)


def can_be_seeded(stack: Sequence[Any]) -> bool:
    return "seed" in _taken(stack[-1]) or _seed_method(stack) is not None


def reset_through(stack: Sequence[Any], seed: int | None, options: Any) -> Any:
    """Reset a game through its wrappers, which `stack` lists from the outside in.

    Gymnasium's own wrappers always hand both keywords on, so for the while each layer drops those
    that it lacks, and the next layer that takes the seed gets it back.
    """
    blocked = any("seed" not in _taken(layer) for layer in stack)
    if seed is not None and blocked and (method := _seed_method(stack)):
        method(seed)
    with ExitStack() as undo:
        for layer in stack[1:]:
            undo.enter_context(_replaced_reset(layer, _tolerant_reset(layer, seed)))
        wants_options = options is not None or "options" in parameters(stack[0], "reset")
        keywords = {"options": options} if wants_options else {}
        return _tolerant_reset(stack[0], None)(seed=seed, **keywords)


def _tolerant_reset(layer: Any, seed: int | None) -> Callable[..., Any]:
    """Only its first call gets the seed, as a wrapper may reset its game again and again."""
    reset, taken = layer.reset, _taken(layer)

    def tolerant(*arguments: Any, **keywords: Any) -> Any:
        nonlocal seed
        if seed is not None and not arguments and keywords.get("seed") is None:
            keywords["seed"] = seed
        seed = None
        return reset(
            *arguments, **{k: v for k, v in keywords.items() if k not in _KEYWORDS - taken}
        )

    return tolerant


@contextmanager
def _replaced_reset(layer: Any, reset: Callable[..., Any]) -> Iterator[None]:
    attributes = getattr(layer, "__dict__", {})
    own = {"reset": attributes["reset"]} if "reset" in attributes else {}
    attributes["reset"] = reset
    try:
        yield
    finally:
        del attributes["reset"]
        attributes.update(own)


def _taken(layer: Any) -> frozenset[str]:
    names = parameters(layer, "reset")
    return _KEYWORDS if "**" in names else _KEYWORDS & names


def _seed_method(stack: Sequence[Any]) -> Callable[[int], object] | None:
    return next((layer.seed for layer in stack if parameters(layer, "seed")), None)


def parameters(game: Any, method: str) -> set[str]:
    """Name a method's parameters, with "**" for any others. A missing method has none."""
    try:
        found = inspect.signature(getattr(game, method)).parameters.values()
    except (AttributeError, TypeError, ValueError):
        return set()
    return {"**" if p.kind is p.VAR_KEYWORD else p.name for p in found}
