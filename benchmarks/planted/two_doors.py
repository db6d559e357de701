"""There is one key and there are two doors. The wrong door leaves the exit shut for good."""

import pygame

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 24)
ROWS = [
    "################",
    "#      #       #",
    "# #### # ##### #",
    "# #K   #     # #",
    "# ########## # #",
    "#            #D#",
    "# #### ####### #",
    "# #  # #     # #",
    "# #  D #  E    #",
    "# #### #########",
    "#              #",
    "################",
]
COLOURS = {"#": "gray", "K": "gold", "D": "brown", "E": "green"}
MOVES = {
    pygame.K_LEFT: (-1, 0),
    pygame.K_RIGHT: (1, 0),
    pygame.K_UP: (0, -1),
    pygame.K_DOWN: (0, 1),
}
grid = [list(line) for line in ROWS]
x, y, keys_held = 1, 10, 0

while True:
    pressed = [event.key for event in pygame.event.get() if event.type == pygame.KEYDOWN]
    for dx, dy in (MOVES[key] for key in pressed if key in MOVES):
        ahead = grid[y + dy][x + dx]
        if ahead == "#" or (ahead == "D" and not keys_held):
            continue
        x, y = x + dx, y + dy
        keys_held += (ahead == "K") - (ahead == "D")
        grid[y][x] = " "
        if ahead == "E":
            print("You win")
            raise SystemExit

    screen.fill("#1d2433")
    for row, line in enumerate(grid):
        for column, sign in enumerate(line):
            if sign in COLOURS:
                pygame.draw.rect(screen, COLOURS[sign], (column * 30, row * 30, 29, 29))
    pygame.draw.circle(screen, "pink", (x * 30 + 15, y * 30 + 15), 11)
    pygame.display.flip()
    clock.tick(30)
