"""After a game with four coins or more, the key that restarts it crashes."""

import pygame

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 24)
SPOTS = [(20, 40), (450, 40), (20, 330), (450, 330), (240, 20)]
LAVA = [pygame.Rect(110, 120, 40, 120), pygame.Rect(330, 120, 40, 120)]
coins = [pygame.Rect(*spot, 14, 14) for spot in SPOTS]
player, score, best, game_over = pygame.Rect(230, 170, 18, 18), 0, 3, False

while True:
    pressed = [event.key for event in pygame.event.get() if event.type == pygame.KEYDOWN]
    if not game_over:
        keys = pygame.key.get_pressed()
        across = keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]
        down = keys[pygame.K_DOWN] - keys[pygame.K_UP]
        for step in ((3 * across, 0), (0, 3 * down)):
            if player.move(step).collidelist([]) < 0:
                player = player.move(step).clamp(screen.get_rect())
        if (hit := player.collidelist(coins)) >= 0:
            del coins[hit]
            score += 1
        game_over = player.collidelist(LAVA) >= 0
    elif pygame.K_r in pressed:
        if score > best:
            pygame.display.set_caption("Record: " + score)
        coins = [pygame.Rect(*spot, 14, 14) for spot in SPOTS]
        player.topleft, score, game_over = (230, 170), 0, False

    screen.fill("#1d2433")
    for shape in LAVA:
        pygame.draw.rect(screen, "red", shape)
    for shape in coins:
        pygame.draw.rect(screen, "gold", shape)
    pygame.draw.rect(screen, "pink", player)
    screen.blit(
        font.render("Game over: R restarts" if game_over else str(score), True, "white"), (6, 6)
    )
    pygame.display.flip()
    clock.tick(60)
