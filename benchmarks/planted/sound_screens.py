"""This has no fault. Its pause, its loss and its win are screens with no telling names."""

import pygame

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 24)
PIT, STAR = pygame.Rect(60, 60, 50, 50), pygame.Rect(430, 310, 24, 24)
NOTICES = {1: "Pausa", 2: "Fin", 3: "Bravo"}
player, mode = pygame.Rect(230, 170, 18, 18), 0

while True:
    pressed = [event.key for event in pygame.event.get() if event.type == pygame.KEYDOWN]
    if pygame.K_q in pressed:
        pygame.quit()
    if pygame.K_p in pressed and mode < 2:
        mode = 1 - mode
    if mode == 0:
        keys = pygame.key.get_pressed()
        across = keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]
        down = keys[pygame.K_DOWN] - keys[pygame.K_UP]
        for step in ((3 * across, 0), (0, 3 * down)):
            if player.move(step).collidelist([]) < 0:
                player = player.move(step).clamp(screen.get_rect())
        mode = 2 if player.colliderect(PIT) else 3 if player.colliderect(STAR) else 0

    screen.fill("#1d2433")
    pygame.draw.rect(screen, "black", PIT)
    pygame.draw.rect(screen, "gold", STAR)
    pygame.draw.rect(screen, "pink", player)
    if mode:
        screen.blit(font.render(NOTICES[mode], True, "white"), (210, 170))
    pygame.display.flip()
    clock.tick(60)
