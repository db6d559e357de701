"""The volume, two menus deep, can be turned past its last step."""

import pygame

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 24)
MENUS = {
    "title": ["play", "options", "credits"],
    "options": ["title", "video", "audio"],
    "audio": ["options", "music", "volume"],
}
BARS = [".", "..", "...", "....", ".....", "......", ".......", "........"]
page, cursor, volume, player = "title", 0, 2, pygame.Rect(230, 170, 18, 18)

while True:
    pressed = [event.key for event in pygame.event.get() if event.type == pygame.KEYDOWN]
    screen.fill("#1d2433")
    if page == "play":
        keys = pygame.key.get_pressed()
        across = keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]
        down = keys[pygame.K_DOWN] - keys[pygame.K_UP]
        for step in ((3 * across, 0), (0, 3 * down)):
            if player.move(step).collidelist([]) < 0:
                player = player.move(step).clamp(screen.get_rect())
        pygame.draw.rect(screen, "pink", player)
    else:
        items = MENUS[page]
        cursor = (cursor + (pygame.K_DOWN in pressed) - (pygame.K_UP in pressed)) % len(items)
        if items[cursor] == "volume":
            volume = max(volume + (pygame.K_RIGHT in pressed) - (pygame.K_LEFT in pressed), 0)
            screen.blit(font.render(BARS[volume], True, "white"), (300, 180))
        if pygame.K_RETURN in pressed and items[cursor] in ("play", *MENUS):
            page, cursor = items[cursor], 0
        for number, item in enumerate(items):
            colour = "gold" if number == cursor else "white"
            screen.blit(font.render(item, True, colour), (200, 120 + 30 * number))
    pygame.display.flip()
    clock.tick(60)
