"""Three rooms. A key opens the first door, a lever the second, and the chest crashes."""

import pygame

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 24)
Rect = pygame.Rect
WALLS = [
    [Rect(150, 0, 12, 260), Rect(300, 100, 12, 260)],
    [Rect(0, 120, 380, 12), Rect(100, 240, 380, 12)],
    [Rect(220, 60, 12, 300)],
]
KEY, LEVER, CHEST = Rect(40, 20, 20, 20), Rect(440, 320, 24, 24), Rect(420, 300, 36, 28)
DOORS = [Rect(460, 300, 20, 50), Rect(0, 20, 20, 50)]
LOOT = {"gold": 50}
player, room, has_key, pulled = Rect(230, 180, 18, 18), 0, False, False

while True:
    pressed = [event.key for event in pygame.event.get() if event.type == pygame.KEYDOWN]
    keys = pygame.key.get_pressed()
    across = keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]
    down = keys[pygame.K_DOWN] - keys[pygame.K_UP]
    for step in ((3 * across, 0), (0, 3 * down)):
        if player.move(step).collidelist(WALLS[room]) < 0:
            player = player.move(step).clamp(screen.get_rect())
    if room == 0 and player.colliderect(KEY):
        has_key = True
    if room == 0 and has_key and player.colliderect(DOORS[0]):
        room, player.topleft = 1, (30, 180)
    if room == 1 and player.colliderect(LEVER) and pygame.K_e in pressed:
        pulled = True
    if room == 1 and pulled and player.colliderect(DOORS[1]):
        room, player.topleft = 2, (30, 320)
    if room == 2 and player.colliderect(CHEST) and pygame.K_e in pressed:
        prize = LOOT["jewels"]

    screen.fill("#1d2433")
    for shape in WALLS[room]:
        pygame.draw.rect(screen, "gray", shape)
    for shape in DOORS[room : room + 1]:
        pygame.draw.rect(screen, "brown", shape)
    pygame.draw.rect(screen, "gold", (KEY, LEVER, CHEST)[room])
    pygame.draw.rect(screen, "pink", player)
    screen.blit(font.render("key" if has_key else "", True, "white"), (6, 6))
    pygame.display.flip()
    clock.tick(60)
