"""Five coins buy a wand. Using it in the swamp divides by zero."""

import pygame

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 24)
SPOTS = [(20, 40), (450, 40), (130, 200), (20, 330), (330, 130), (250, 335)]
SHOP, SWAMP = pygame.Rect(220, 0, 50, 36), pygame.Rect(420, 300, 60, 60)
WALLS = [pygame.Rect(90, 90, 14, 200), pygame.Rect(370, 200, 14, 160)]
coins = [pygame.Rect(*spot, 14, 14) for spot in SPOTS]
player, purse, inventory = pygame.Rect(230, 170, 18, 18), 0, set()

while True:
    pressed = [event.key for event in pygame.event.get() if event.type == pygame.KEYDOWN]
    keys = pygame.key.get_pressed()
    across = keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]
    down = keys[pygame.K_DOWN] - keys[pygame.K_UP]
    for step in ((3 * across, 0), (0, 3 * down)):
        if player.move(step).collidelist(WALLS) < 0:
            player = player.move(step).clamp(screen.get_rect())
    if (hit := player.collidelist(coins)) >= 0:
        del coins[hit]
        purse += 1
    if pygame.K_b in pressed and player.colliderect(SHOP) and purse >= 5:
        purse -= 5
        inventory.add("wand")
    if pygame.K_u in pressed and "wand" in inventory:
        power = 10 / (0 if player.colliderect(SWAMP) else 2)
    if pygame.K_ESCAPE in pressed:
        pygame.quit()
        raise SystemExit

    screen.fill("#1d2433")
    for shape in WALLS:
        pygame.draw.rect(screen, "gray", shape)
    for shape in coins:
        pygame.draw.rect(screen, "gold", shape)
    pygame.draw.rect(screen, "brown", SHOP)
    pygame.draw.rect(screen, "darkgreen", SWAMP)
    pygame.draw.rect(screen, "pink", player)
    screen.blit(font.render(f"{purse} coins", True, "white"), (6, 6))
    pygame.display.flip()
    clock.tick(60)
