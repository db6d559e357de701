"""With the gem in hand, the portal looks for a free tile for ever."""

import pygame

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 24)
MAZE = [
    "################",
    "#    #     #  G#",
    "# ## # ### # ###",
    "#    #   # #   #",
    "# # #### # ### #",
    "# #      #   # #",
    "# ########## # #",
    "#    #     #   #",
    "#### # ### #####",
    "#O#  #   #    E#",
    "#   #### #######",
    "################",
]
COLOURS = {"#": "gray", "G": "cyan", "O": "purple", "E": "green"}
MOVES = {
    pygame.K_LEFT: (-1, 0),
    pygame.K_RIGHT: (1, 0),
    pygame.K_UP: (0, -1),
    pygame.K_DOWN: (0, 1),
}
x, y, has_gem = 1, 1, False

while True:
    pressed = [event.key for event in pygame.event.get() if event.type == pygame.KEYDOWN]
    for dx, dy in (MOVES[key] for key in pressed if key in MOVES):
        if MAZE[y + dy][x + dx] != "#":
            x, y = x + dx, y + dy
    if MAZE[y][x] == "G":
        has_gem = True
    if MAZE[y][x] == "O" and has_gem:
        target = 0
        while MAZE[0][target] == "#":
            target = (target + 1) % 16
        x, y = target, 0

    screen.fill("#1d2433")
    for row, line in enumerate(MAZE):
        for column, sign in enumerate(line):
            if sign in COLOURS:
                pygame.draw.rect(screen, COLOURS[sign], (column * 30, row * 30, 29, 29))
    pygame.draw.circle(screen, "pink", (x * 30 + 15, y * 30 + 15), 11)
    pygame.display.flip()
    clock.tick(30)
