"""What to try for each fault in a game's set-up. `check` and a run's verdict share these words."""

from spriterl.games.kinds import GYMNASIUM, Kind

TRAIN_ON = "Train on with `spriterl resume`."


def menu(kind: Kind) -> str:
    if kind is GYMNASIUM:
        return "Have reset() start the play, and step() obey its action."
    return (
        "Name the keys or clicks that start the play, as in --set game.start=return,1s,space, "
        "and check game.keys."
    )


def rewards(kind: Kind) -> str:
    demos = "Or show the bot how to score, with `spriterl record` and --demos."
    if kind is GYMNASIUM:
        return f"Reward smaller steps toward the goal. {demos}"
    return (
        "Check that game.score names the score. If points are rare, make it count smaller steps, "
        f"or reward staying alive with --set game.survival=1. {demos}"
    )


def ends(kind: Kind) -> str:
    how = "Return terminated=True" if kind is GYMNASIUM else "See that game.over is true"
    return f"{how} when the game is over, or lower game.max_frames."


def no_player(picture: str) -> str:
    """`picture` names what shows the boxes."""
    return (
        "No player was found: nothing in the picture moved as the actions did, so the bot cannot "
        f"tell where things are from itself. See in {picture} that the game is in play, that the "
        "actions move the player, and that it has a box."
    )
