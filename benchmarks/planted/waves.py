"""A shooter, whose fourth wave is never placed."""

import random

import pygame

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 24)
ship, shots, aliens, wave, reload = pygame.Rect(225, 330, 30, 14), [], [], 0, 0

while True:
    pygame.event.pump()
    keys = pygame.key.get_pressed()
    ship.x = min(max(ship.x + 4 * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]), 0), 450)
    reload = max(reload - 1, 0)
    if keys[pygame.K_SPACE] and not reload:
        shots.append(pygame.Rect(ship.centerx, ship.top, 4, 10))
        reload = 20
    shots = [shot.move(0, -8) for shot in shots if shot.bottom > 0]
    if not aliens:
        wave += 1
        while len(aliens) < 2 + wave:
            alien = pygame.Rect(20 + 100 * random.randrange(5), 20, 26, 18)
            if alien.collidelist(aliens) < 0:
                aliens.append(alien)
    if pygame.time.get_ticks() % 50 < 17:
        aliens = [alien.move(0, 2) for alien in aliens]
    aliens = [alien for alien in aliens if alien.collidelist(shots) < 0]
    if any(alien.bottom > ship.top for alien in aliens):
        raise SystemExit

    screen.fill("#1d2433")
    for shape in aliens:
        pygame.draw.rect(screen, "green", shape)
    for shape in shots:
        pygame.draw.rect(screen, "white", shape)
    pygame.draw.rect(screen, "pink", ship)
    screen.blit(font.render(f"Wave {wave}", True, "white"), (6, 6))
    pygame.display.flip()
    clock.tick(60)
