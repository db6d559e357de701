"""This has no fault and no end: a one-way gate leads to a small garden."""

import pygame

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 24)
GARDEN = pygame.Rect(390, 270, 90, 90)
player = pygame.Rect(230, 170, 18, 18)

while True:
    pygame.event.pump()
    inside = GARDEN.contains(player)
    keys = pygame.key.get_pressed()
    across = keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]
    down = keys[pygame.K_DOWN] - keys[pygame.K_UP]
    for step in ((3 * across, 0), (0, 3 * down)):
        if player.move(step).collidelist([]) < 0:
            player = player.move(step).clamp(screen.get_rect())
    if inside:
        player = player.clamp(GARDEN)

    screen.fill("#1d2433")
    pygame.draw.rect(screen, "darkgreen", GARDEN)
    pygame.draw.rect(screen, "pink", player)
    pygame.display.flip()
    clock.tick(60)
