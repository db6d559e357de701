"""A crate on the plate opens the gate. Beyond it is a cell that shuts, and a slow exit."""

import pygame

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 24)
ROWS = [
    "################",
    "#      #       #",
    "#      #  ###  #",
    "#  O   #  #T#  #",
    "#      G       #",
    "#      #       #",
    "#      #####  ##",
    "#      #   #   #",
    "#      # S     #",
    "#      #   #  E#",
    "#      #########",
    "################",
]
COLOURS = {"#": "gray", "O": "blue", "G": "brown", "S": "purple", "E": "green"}
MOVES = {
    pygame.K_LEFT: (-1, 0),
    pygame.K_RIGHT: (1, 0),
    pygame.K_UP: (0, -1),
    pygame.K_DOWN: (0, 1),
}
x, y, crate, opened, caught, chimed = 1, 10, (4, 7), False, False, False

while True:
    pressed = [event.key for event in pygame.event.get() if event.type == pygame.KEYDOWN]
    for dx, dy in (MOVES[key] for key in pressed if key in MOVES and not caught):
        ahead = x + dx, y + dy
        if ahead == crate:  # It goes back to its first place rather than into a wall.
            pushed = ahead[0] + dx, ahead[1] + dy
            inside = 1 < pushed[0] < 6 and 1 < pushed[1] < 10
            crate = pushed if inside else (4, 7) if ahead != (4, 7) else crate
        if ahead != crate and ROWS[ahead[1]][ahead[0]] not in ("#" if opened else "#G"):
            x, y = ahead
    opened |= ROWS[crate[1]][crate[0]] == "O"
    caught |= ROWS[y][x] == "T"
    if ROWS[y][x] == "S" and not chimed:
        chimed = sum(n * n for n in range(5_000_000)) > 0
    if ROWS[y][x] == "E":
        print("You win")
        raise SystemExit

    screen.fill("#1d2433")
    for row, line in enumerate(ROWS):
        for column, sign in enumerate(line):
            if sign in COLOURS:
                pygame.draw.rect(screen, COLOURS[sign], (column * 30, row * 30, 29, 29))
    pygame.draw.rect(screen, "tan", (crate[0] * 30 + 3, crate[1] * 30 + 3, 24, 24))
    pygame.draw.circle(screen, "pink", (x * 30 + 15, y * 30 + 15), 11)
    pygame.display.flip()
    clock.tick(30)
