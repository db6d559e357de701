"""Four plates, in the right order, start fireworks that are far too costly."""

import pygame

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 24)
PLATES = [pygame.Rect(x, y, 30, 30) for x, y in ((20, 20), (430, 310), (430, 20), (20, 310))]
WALLS = [pygame.Rect(120, 80, 240, 14), pygame.Rect(120, 266, 240, 14)]
player, progress, sparks = pygame.Rect(230, 170, 18, 18), 0, []

while True:
    pygame.event.pump()
    keys = pygame.key.get_pressed()
    across = keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]
    down = keys[pygame.K_DOWN] - keys[pygame.K_UP]
    for step in ((3 * across, 0), (0, 3 * down)):
        if player.move(step).collidelist(WALLS) < 0:
            player = player.move(step).clamp(screen.get_rect())
    plate = player.collidelist(PLATES)
    if plate >= 0 and plate != progress - 1:
        progress = progress + 1 if plate == progress else 0
    if progress == len(PLATES):
        sparks = sorted((n * 7919) % 10007 for n in range(1_500_000))[:20]
        progress = 0

    screen.fill("#1d2433")
    for shape in WALLS:
        pygame.draw.rect(screen, "gray", shape)
    for shape in PLATES:
        pygame.draw.rect(screen, "blue", shape)
    for shape in PLATES[:progress]:
        pygame.draw.rect(screen, "cyan", shape)
    pygame.draw.rect(screen, "pink", player)
    pygame.display.flip()
    clock.tick(60)
