"""The parameters that most public functions of the theory share."""

from ..common.docstrings import describing

documented = describing(
    {
        "alpha": "float or array\nThe load P/N.",
        "kappa": "float or array\nThe margin κ.",
        "T": "float or array\nThe temperature.",
        "network": 'str\nSuch as "perceptron", "committee:3", "committee:inf" or "tree:3x3".',
        "alphabet": 'str\nThe values of a weight, as in "0/1" or "-1/0/1".',
        "ansatz": '"1rsb" or "rs"\nOne step of replica symmetry breaking, or none.',
        "rule": '"additive" or "overlap"\nHow false alarms are counted: see `capacity`.',
        "bias": "float or array\nA target is 1 with probability (1 + bias)/2.",
        "K": "int or array\nThe number of hidden units.",
    }
)
