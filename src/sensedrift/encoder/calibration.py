"""The fixed text that int8 layers are calibrated on, so that user input can't affect them."""

CALIBRATION_TEXTS = (
    "The committee met on Tuesday, and after a long debate it voted to repair the old bridge.",
    '"I never said that," she answered, laying her hand upon the door; but he was already gone.',
    "Cells divide more slowly at 4 degrees, which may explain the difference between the samples.",
    "It is the duty of every government to protect the property and the liberty of its citizens.",
    "He scored twice in the second half (his first goals since March) and the crowd went wild!",
    "a tool with a flat blade, used for smoothing or shaping wood",
    "Why do prices rise when banks lend more money than their customers have saved?",
    "Stir the flour into the melted butter, add warm milk, and let the sauce thicken gently.",
    "The ship lay at anchor in the bay, and a cold wind blew from the mountains all that night.",
    "You can download the new version of the program from our website, or call us for help.",
    "Am nächsten Morgen ging der alte Lehrer durch den Wald zur Kirche und sprach kein Wort.",
    "El gobierno anunció ayer nuevas medidas para ayudar a las familias más pobres del país.",
    "Вечером мы долго сидели у окна и говорили о том, как изменилась жизнь в городе.",
    "Hon köpte ett litet hus vid sjön, där familjen bodde varje sommar.",
    "Milites, cum flumen transissent, castra in summo colle posuerunt.",
    "这些年来，城市的经济发展很快，人们的生活也有了很大的变化。",
)
