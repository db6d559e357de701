"""A pygame script with a known answer: five balls fall, and the best play catches them all."""

import random
import sys

import pygame

pygame.init()
screen, clock = pygame.display.set_mode((64, 48)), pygame.time.Clock()
basket, score = 3, 0
for _ in range(5):
    ball = random.randrange(7)
    for height in range(10):
        pygame.event.get()
        keys = pygame.key.get_pressed()
        basket = min(max(basket + keys[pygame.K_RIGHT] - keys[pygame.K_LEFT], 0), 6)
        screen.fill("black")
        screen.fill("yellow", (8 * ball + 5, 4 * height, 3, 3))
        screen.fill("cyan", (8 * basket + 4, 43, 5, 3))
        pygame.display.flip()
        clock.tick(15)
    score += basket == ball
    if "--faulty" in sys.argv and ball == 0:
        raise ZeroDivisionError("the ball fell in the corner")
