"""A platformer with four faults, for `spriterl playtest pygame:examples/caves.py --out report`."""

import random

import pygame

TILE, WIDTH, HEIGHT = 24, 480, 312
LEVEL = [
    "                                                                      ",
    "                                                                      ",
    "                   g                               g                  ",
    "                  ###             g              ####          g      ",
    "        g                        ###                          ###     ",
    "              ##            ##          b    ##          ##           ",
    " P         ^                         ^               ^             F  ",
    "#######  ##############   ##############~~##############  ############",
    "#######  ##############   ##############~~##############  ############",
    "#######  ##############   ##############~~##############  ############",
    "#######  ##############   ##############~~##############  ############",
    "#######^^##############   ##############~~##############^^############",
    "########################################~~############################",
]
MEDALS = ["none", "tin", "bronze", "silver", "gold"]

pygame.init()
screen = pygame.display.set_mode((WIDTH, HEIGHT))
clock, font, art = pygame.time.Clock(), pygame.font.Font(None, 22), random.Random(0)
world = pygame.Surface((len(LEVEL[0]) * TILE, HEIGHT))
world.fill("#27304d")
things = {sign: [] for sign in "#~^gbPF"}
for row, line in enumerate(LEVEL):
    for column, sign in enumerate(line):
        tile = pygame.Rect(column * TILE, row * TILE, TILE, TILE)
        things.get(sign, []).append(tile)
        if sign in "#~":  # Fault: "~" is drawn as rock, but is not among the walls.
            world.fill("#7a5c48", tile)
            for _ in range(6):
                world.fill(
                    "#5d4434", (tile.x + art.randrange(20), tile.y + art.randrange(20), 4, 4)
                )
            if LEVEL[row - 1][column] not in "#~":
                world.fill("#58b368", (*tile.topleft, TILE, 5))
        elif sign == "^":
            pygame.draw.polygon(world, "#d5dae6", [tile.bottomleft, tile.center, tile.bottomright])
        elif sign == "F":
            world.fill("white", (tile.x, tile.y - 36, 3, 60))
            world.fill("#f25f5c", (tile.x + 3, tile.y - 36, 24, 16))
walls, gems, bells, [flag] = things["#"], things["g"], things["b"], things["F"]
spikes = [tile.inflate(-10, -14).move(0, 7) for tile in things["^"]]
player, fall, collected, medal = things["P"][0].inflate(-8, -2), 0, 0, "none"

running = True
while running:
    for event in pygame.event.get():
        if event.type == pygame.QUIT:
            running = False
    keys = pygame.key.get_pressed()
    step = 3 * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT])
    if player.move(step, 0).collidelist(walls) < 0:
        player.x = min(max(player.x + step, 0), world.get_width() - player.width)
    standing = player.move(0, 1).collidelist(walls) >= 0
    fall = -9 if standing and keys[pygame.K_SPACE] else min(fall + 0.55, 9)
    player.y += round(fall)
    if (hit := player.collidelist(walls)) >= 0:
        player.y = walls[hit].top - player.height if fall > 0 else walls[hit].bottom
        fall = 0
    if (hit := player.collidelist(gems)) >= 0:
        del gems[hit]
        collected += 1
        medal = MEDALS[collected]  # Fault: there are five gems.
    if (hit := player.collidelist(bells)) >= 0:
        del bells[hit]
        echo = sum(n % 7 for n in range(4_000_000))  # Fault: this takes many frames' time.
    if player.collidelist(spikes) >= 0:  # Fault: the second pit has none, and no way out.
        running = False
    if player.colliderect(flag):
        running = False

    camera = min(max(player.centerx - WIDTH // 2, 0), world.get_width() - WIDTH)
    screen.blit(world, (-camera, 0))
    for gem in gems:
        pygame.draw.circle(screen, "#5ee6eb", gem.move(-camera, 0).center, 6)
    for bell in bells:
        pygame.draw.circle(screen, "#ffc857", bell.move(-camera, 0).center, 8)
    pygame.draw.rect(screen, "#ff8fab", player.move(-camera, 0), border_radius=5)
    screen.blit(font.render(f"Medal: {medal}", True, "white"), (8, 6))
    pygame.display.flip()
    clock.tick(60)
pygame.quit()
