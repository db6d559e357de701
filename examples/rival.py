"""A game with a bot as its second player: race it to the fruit, with the arrow keys.

spriterl train pygame:examples/rival.py --set game.score=score --frames 120k --out runs/rival
spriterl export runs/rival --out rival.bot
python examples/rival.py rival.bot

With no file it is a game for one, which is what the bot learns.
"""

import random
import sys

import pygame

bot = None
if sys.argv[1:]:
    import spriterl

    bot = spriterl.load(sys.argv[1])

pygame.init()
screen = pygame.display.set_mode((480, 360))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 28)
basket, yours = pygame.Rect(120, 330, 60, 14), pygame.Rect(300, 330, 60, 14)
fruits, score, your_score, bot_keys = [], 0, 0, None


def move(rect, keys):
    rect.x += 7 * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT])
    rect.clamp_ip(screen.get_rect())


for frame in range(20 * 60):
    if any(event.type == pygame.QUIT for event in pygame.event.get()):
        sys.exit()
    if not bot:
        move(basket, pygame.key.get_pressed())
    elif frame:
        move(basket, bot_keys)
        move(yours, pygame.key.get_pressed())
    if frame % 60 == 0:
        fruits.append(pygame.Rect(random.randrange(460), 0, 20, 20))
    for fruit in fruits:
        fruit.y += 5
        first, second = fruit.colliderect(basket), bool(bot) and fruit.colliderect(yours)
        if first or second:
            score, your_score, fruit.y = score + first, your_score + second, 360
    fruits = [fruit for fruit in fruits if fruit.y < 360]

    screen.fill("midnightblue")
    pygame.draw.rect(screen, "tomato", basket)
    for fruit in fruits:
        pygame.draw.ellipse(screen, "green", fruit)
    if bot:
        bot_keys = bot.keys(screen)  # it looks before we draw what it never saw in training
        pygame.draw.rect(screen, "wheat", yours)
        screen.blit(font.render(f"bot {score}    you {your_score}", True, "white"), (10, 10))
    pygame.display.flip()
    clock.tick(60)

print(f"bot {score}, you {your_score}" if bot else f"score {score}")
