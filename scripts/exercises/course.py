"""The fourteen exercises of the course."""

from dataclasses import replace

from exercises.parts import digits, exercise, letters, noisy_sine, numbers, perceptron, project, table, truth

import nnsim
from nnsim import generators, rules
from nnsim.experiments.plans import COURSE_SETTINGS
from nnsim.project.exercise import Goal, SolutionStep

_UNTIL_RIGHT = {"rule": rules.Perceptron(), "epochs": 100, "goal": 0.001, "shuffle": False}
_FIT = [SolutionStep(nnsim.Project(), "fit")]


def _font() -> nnsim.Project:
    network, patterns = (
        nnsim.load_network(nnsim.examples() / "font_untrained.net"),
        nnsim.load_patterns(nnsim.examples() / "font.pat"),
    )
    return project(network, patterns, rule=rules.BackpropMomentum(0.8, 0.6), epochs=50, shuffle=False)


def gates():
    start = project(perceptron("2-1"), truth("AND"), truth("OR"), truth("XOR"), **_UNTIL_RIGHT)
    return exercise(
        start,
        "1. AND, OR and XOR",
        "Press Space to train the perceptron on AND, and watch its line move. "
        "Then pick OR and XOR under Train on. Why does one of them never end?",
        Goal("Learn AND.", "AND", accuracy=100),
        Goal("Learn OR.", "OR", accuracy=100),
        Goal("See XOR fail for 20 epochs.", "XOR", epochs=20, fails=True),
        hint=(
            "Set the pace to one pattern at a time, and read the four inequalities under the plot. "
            "You can also drag the line."
        ),
        solution=(
            "A threshold unit is one line. For XOR, 0 < θ, w₁ ≥ θ and w₂ ≥ θ give w₁ + w₂ > θ, "
            "but the last pattern demands w₁ + w₂ < θ. So the rule goes round in circles."
        ),
        steps=[start.with_use(k, "training") for k in range(3)],
        views=("decision-regions",),
    )


def decoders():
    sets = (
        generators.Decoder(code).make().changed(name=name)
        for code, name in (("unary", "Unary"), ("one of n", "One of ten"))
    )
    start = project(perceptron("4-10"), *sets, **_UNTIL_RIGHT)
    return exercise(
        start,
        "2. Decode a digit",
        "The inputs are a digit in four bits. Teach the perceptron to answer in unary, where 5 is five ones, "
        "and then with one output per digit. Which is learned faster?",
        Goal("Learn the unary code.", "Unary", accuracy=100),
        Goal("Learn one of ten.", "One of ten", accuracy=100),
        hint=(
            "A run stops at its first epoch without a mistake, and the status line counts them. "
            "Try both with Shuffle too."
        ),
        solution=(
            "In order, unary takes 24 epochs and one of ten 9. A unit for one digit only has to cut off a corner "
            "of the cube. A unary unit must compare the digit with a limit, "
            "which needs weights in about the ratio 8 : 4 : 2 : 1."
        ),
        steps=[start, start.with_use(1, "training")],
    )


def painted_digits():
    start = project(perceptron("3x7-10"), nnsim.Patterns.blank(21, 10, "Digits"), **_UNTIL_RIGHT)
    return exercise(
        start,
        "3. Paint the digits",
        "Paint the digits 0 to 9 on the 3×7 grid: paint one, type its name, press Enter. Then train. "
        "Could this network read a number above 9?",
        Goal("Paint ten different digits.", classes=10),
        Goal("Learn them all.", classes=10, accuracy=100),
        hint=(
            "Each new name takes a free output. What would a number such as 42 need, "
            "on the input side and on the output side?"
        ),
        solution=(
            "No: it has neither room for a second digit nor an output for 42. "
            "A 7×7 grid with ten outputs for each place learns 00 to 99, as the solution's second run shows."
        ),
        steps=[
            start.with_patterns(0, digits()),
            project(
                perceptron("7x7-2x10"),
                numbers().changed(targets=numbers().targets.reshape(-1, 2, 10).transpose(0, 2, 1)),
                **_UNTIL_RIGHT,
            ),
        ],
        page="data",
    )


def capitals():
    smudged = generators.Copies(4, flips=0.04).make(letters(), 5).changed(name="Smudged")
    taught = generators.Copies(60, flips=0.06, seed=1).make(letters(), 5).changed(name="Noisy copies")
    start = project(perceptron("5x7-26"), letters(), test=smudged, **_UNTIL_RIGHT)
    return exercise(
        start,
        "4. Capital letters",
        "Train the perceptron on the 26 capitals. The test set has the same letters with a few pixels "
        "flipped. How many of those does it read, and how can you help it?",
        Goal("Learn all 26 letters.", "Letters", accuracy=100),
        Goal("Read 90% of the smudged ones.", "test", accuracy=90),
        hint=(
            "Results (Ctrl+4) reports on the test set. Patterns › Change set › Noisy and shifted copies makes "
            "more to learn from: try 60 copies with 6% flipped, choose them under Train on, and shuffle."
        ),
        solution=(
            "The rule stops as soon as each letter is just on the right side, "
            "so one wrong pixel can tip it over. Sixty noisy copies of each letter push the lines further away."
        ),
        steps=[start, replace(start.with_set(taught), settings=replace(start.settings, shuffle=True))],
        views=("weights",),
    )


def xor():
    return exercise(
        project(None, truth("XOR")),
        "5. XOR with hidden units",
        "Draw a network with two inputs, two hidden units and one output, and train it on XOR. "
        "What does each hidden unit learn?",
        Goal("Draw a 2-2-1 network.", units=5, links=6),
        Goal("Get all four patterns right with it.", units=5, links=6, accuracy=100),
        hint="Double-click the canvas and type 2-2-1. If a run gets stuck, take new weights with Ctrl+I.",
        solution=(
            "Each hidden unit draws one line, say for OR and for AND. The output takes the strip between them. "
            "Without momentum, at η 0.2, the same takes thousands of epochs."
        ),
        steps=[project("2-2-1", truth("XOR"))],
        views=("decision-regions",),
    )


def encoders():
    sets, how = (
        [generators.Identity(size).make() for size in (4, 8)],
        {"rule": rules.Std_Backpropagation(2), "goal": 0.1, "epochs": 2000},
    )
    return exercise(
        project("4-2-4", *sets, **how),
        "6. Encoders",
        "The output is to copy the input through a narrow middle. Train this 4-2-4 encoder, "
        "then a 4-3-4 and an 8-4-8, each from new weights. Compare the epochs, and look at the hidden codes.",
        Goal("Learn 4-2-4.", "Identity 4", units=10, epochs=1, accuracy=100),
        Goal("Learn 4-3-4.", "Identity 4", units=11, epochs=1, accuracy=100),
        Goal("Learn 8-4-8.", "Identity 8", units=20, epochs=1, accuracy=100),
        hint=(
            "Click a layer's title and change its size on the right; Ctrl+I gives new weights. For 8-4-8, "
            "pick Identity 8 under Train on."
        ),
        solution=(
            "Two hidden units must find all four corners of their square. A third leaves room, "
            "and more than halves the effort. 8-4-8 has twice the patterns, but also spare codes."
        ),
        steps=[
            project("4-2-4", *sets, **how),
            project("4-3-4", *sets, **how),
            project("8-4-8", *sets, **how).with_use(1, "training"),
        ],
        views=("hidden-codes",),
    )


def font_network():
    return exercise(
        replace(_font(), network=nnsim.Network()),
        "7. Draw the font network",
        "Draw 24×24 inputs, two parallel hidden layers of 4×6 and 75 outputs. "
        "In the first hidden layer each unit sees one row of the input, in the second one column. "
        "Link both fully to the outputs, and train.",
        Goal("Draw 699 units and 4,752 links.", units=699, links=4752),
        Goal("Read 90% of the characters.", links=4752, accuracy=90),
        hint=(
            "Double-click and type 24x24 on the left, 75 on the right, and 4x6 twice between them. "
            "Drag from a layer's port onto the next, and choose Rows, Columns or Full."
        ),
        solution=(
            "Rows and columns take 576 links each, and the outputs 2 · 24 · 75 = 3,600. "
            "Try the pad under Data: it fits your drawing to the grid, as a shift of one pixel would spoil the answer."
        ),
        steps=[_font()],
    )


def four_rules():
    kinds = [rules.named(each["rule"]) for each in COURSE_SETTINGS]
    chosen = [
        kind.of({k: v for k, v in each.items() if k in kind.parameters()})
        for kind, each in zip(kinds, COURSE_SETTINGS, strict=True)
    ]
    return exercise(
        replace(_font(), rule=chosen[0]),
        "8. Four rules on the font",
        "From the same weights, train for 50 epochs with backpropagation (η 2), momentum (η 0.8, μ 0.6, "
        "c 0.1), Quickprop (η 0.1, μ 2, ν 0.0001) and Rprop (Δ₀ 0.6). Compare the curves.",
        *(Goal(f"Run {rule.title}.", rule=type(rule).__name__, epochs=50) for rule in chosen),
        hint=(
            "Ctrl+R goes back to the weights before a run. Train › Compare the course's four font settings does "
            "all four at once."
        ),
        solution=(
            "Momentum with the flat-spot term wins by far. The first steps of Quickprop and Rprop are too large "
            "here, and they need many epochs to recover. Both change the weights only once an epoch."
        ),
        steps=[replace(_font(), rule=rule) for rule in chosen],
        is_logarithmic=True,
    )


def grid():
    values = {"eta": "0.2,0.3,0.5,1", "mu": "0.9,0.7,0.5,0", "noise": "0,0.1,0.2"}
    return exercise(
        _font(),
        "9. Rate, momentum and noise",
        "Vary eta over 0.2, 0.3, 0.5, 1, mu over 0.9, 0.7, 0.5, 0 and noise over 0, 0.1, 0.2. "
        "Which of the 48 settings learn the font best?",
        Goal("Sweep eta and mu in 48 settings.", varied="eta mu", settings=48),
        hint=(
            "Choose the three factors on the left, type their values and press Run. "
            "In place of noise on the inputs you can vary jog, on the weights, or flat_spot."
        ),
        solution=(
            "What counts is about η / (1 − μ): too little is slow, and too much overshoots. "
            "Noise raises the training error; its use shows only on patterns that were not trained on."
        ),
        steps=[SolutionStep(_font(), "sweep", values)],
        page="experiments",
    )


def bank():
    return exercise(
        table("bank_customers.csv"),
        "10. Bank customers",
        "Decide how each column should be coded, and fit a model of the credit risk. Then ask it: are (bad, "
        "high, adequate, over-35k) and (good, low, adequate, 15-35k) good customers?",
        Goal("Get all 14 customers right.", accuracy=100),
        hint=(
            "Ordered values suit one scaled unit or a thermometer, others one unit each. Fit with Space, "
            "and ask under Results › Ask."
        ),
        solution=(
            "Income and credit history have an order, so one unit each would do. "
            "The first customer comes out as a high risk and the second as a moderate one, but neither clearly. "
            "14 rows prove little, so read the probabilities."
        ),
        steps=_FIT,
        page="data",
    )


def mailing():
    return exercise(
        table("synthetic_mailing.csv.gz", "mailing_payoffs.csv"),
        "11. Who gets an offer?",
        "One in ten of these synthetic customers will cancel. An offer keeps some of them, "
        "but costs money with the loyal ones. Fit a model, and find who should get one.",
        Goal("Earn 1,000 more on the test rows than by mailing nobody.", "test", lift=1000),
        hint=(
            "Fit with Space, then move the threshold under Results › Money. "
            "Score a table… applies the model to new customers."
        ),
        solution=(
            "A mailed canceller gains 43.80 and a mailed loyal customer loses 5.70. "
            "So it pays to mail from a probability of 5.70 / 49.50 = 0.115, not from 0.5, "
            "although the accuracy is then lower."
        ),
        steps=_FIT,
        page="data",
    )


def coupons():
    return exercise(
        table("synthetic_coupons.csv.gz", "coupon_payoffs.csv"),
        "12. Check-out coupons",
        "Predict which coupon each of 50,000 synthetic customers will redeem. Three quarters redeem none, "
        "so always answering 'none' is 75% right. Can you beat that?",
        Goal("Get 77% of the test rows right.", "test", accuracy=77),
        hint=(
            "Fit with Space. Results shows the accuracy beside the majority baseline, "
            "and the confusion matrix where the mistakes are."
        ),
        solution=(
            "The model beats the baseline by little, as most customers look alike. "
            "Its probabilities are still worth money: see the Money tab."
        ),
        steps=_FIT,
        page="data",
    )


def capacity():
    start = project("10-4-10", rule=rules.Rprop(), epochs=500)
    return exercise(
        start,
        "13. Memory capacity",
        "How many random patterns can this 10-4-10 network copy from its inputs to its outputs? Find where "
        "the error stops reaching zero. Then change the hidden layer, and find it again.",
        Goal("Measure the capacity.", varied="memorised"),
        hint="Choose Memory capacity at the top left, and press Run. A double-click on a row opens that network.",
        solution=(
            "Up to the capacity the error ends near zero, and after it rises steadily. "
            "The capacity grows faster than the hidden layer, since its units share the work."
        ),
        steps=[SolutionStep(start, "capacity")],
        page="experiments",
    )


def architecture():
    start = project(
        nnsim.build("1-20-1", 0, activation="Act_TanH", output_activation="Act_IdentityPlusBias"),
        noisy_sine(15, 0),
        validation=noisy_sine(200, 1),
        rule=rules.Rprop(),
        epochs=2000,
    )
    return exercise(
        start,
        "14. The right size",
        "Fifteen noisy points come from a sine. Find which networks are too small for it and which learn the "
        "noise. Then try partly linked layers and shortcuts, and let a genetic search choose.",
        Goal("Compare network sizes.", varied="hidden"),
        Goal("Sweep density and shortcuts.", varied="density shortcuts"),
        Goal("Run a genetic search.", varied="generation"),
        hint=(
            "Each is an experiment in the list at the top left. Sweep density over 50, 75, "
            "100 and shortcuts over no, yes. Train › Train and rewire moves idle links."
        ),
        solution=(
            "More units lower the training error, but the validation error is lowest with only a few. "
            "The search keeps the networks that no other beats in both links and validation error."
        ),
        steps=[
            SolutionStep(start, "sweep", {"density": "50,75,100", "shortcuts": "no,yes"}),
            SolutionStep(start, "evolve", {"generations": "4"}),
            SolutionStep(start, "sweep", {"hidden": "1,2,4,8,16,32"}),
        ],
        page="experiments",
    )


ALL = (
    gates,
    decoders,
    painted_digits,
    capitals,
    xor,
    encoders,
    font_network,
    four_rules,
    grid,
    bank,
    mailing,
    coupons,
    capacity,
    architecture,
)
