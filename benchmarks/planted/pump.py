"""Forty quick strokes at the pump burst it, though the pressure keeps leaking away."""

import pygame

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 24)
PUMP, WALL = pygame.Rect(420, 20, 40, 40), pygame.Rect(340, 0, 14, 280)
player, pressure, frames, paused = pygame.Rect(30, 170, 18, 18), 0, 0, False

while True:
    pressed = [event.key for event in pygame.event.get() if event.type == pygame.KEYDOWN]
    paused ^= pygame.K_p in pressed
    if not paused:
        keys = pygame.key.get_pressed()
        across = keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]
        down = keys[pygame.K_DOWN] - keys[pygame.K_UP]
        for step in ((3 * across, 0), (0, 3 * down)):
            if player.move(step).collidelist([WALL]) < 0:
                player = player.move(step).clamp(screen.get_rect())
        frames += 1
        if frames % 30 == 0:
            pressure = max(pressure - 1, 0)
        if pygame.K_SPACE in pressed and player.colliderect(PUMP):
            pressure += 1
    gauge = bytes([pressure * 6 + 16])

    screen.fill("#1d2433")
    for shape in [WALL]:
        pygame.draw.rect(screen, "gray", shape)
    pygame.draw.rect(screen, "blue", PUMP)
    pygame.draw.rect(screen, "pink", player)
    screen.blit(font.render("Paused" if paused else f"{pressure} bar", True, "white"), (6, 6))
    pygame.display.flip()
    clock.tick(60)
