"""Nine apples lie far apart, and the basket has room for seven."""

import pygame

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 24)
TREES = [pygame.Rect(60 + 110 * (n % 4), 70 + 130 * (n // 4), 50, 80) for n in range(8)]
SPOTS = [
    (15, 30),
    (240, 20),
    (455, 30),
    (20, 170),
    (345, 175),
    (15, 335),
    (130, 300),
    (260, 340),
    (460, 335),
]
apples = [pygame.Rect(*spot, 14, 14) for spot in SPOTS]
player, basket, picked = pygame.Rect(230, 165, 18, 18), [None] * 7, 0

while True:
    pygame.event.pump()
    keys = pygame.key.get_pressed()
    across = keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]
    down = keys[pygame.K_DOWN] - keys[pygame.K_UP]
    for step in ((3 * across, 0), (0, 3 * down)):
        if player.move(step).collidelist(TREES) < 0:
            player = player.move(step).clamp(screen.get_rect())
    if (hit := player.collidelist(apples)) >= 0:
        basket[picked] = apples.pop(hit).x
        picked += 1

    screen.fill("#1d2433")
    for shape in TREES:
        pygame.draw.rect(screen, "darkgreen", shape)
    for shape in apples:
        pygame.draw.rect(screen, "red", shape)
    pygame.draw.rect(screen, "pink", player)
    screen.blit(font.render(f"{picked} apples", True, "white"), (6, 6))
    pygame.display.flip()
    clock.tick(60)
