"""This project's two Python interfaces."""

import common
from more_itertools import chunked, consume


def _predictor(model):
    from allennlp.predictors import Predictor

    return Predictor.from_path(model)


def parser(model, path):
    from ire2f_allennlp import Parser

    consume(Parser.load(model).parse(common.read_words(path)))


def predictor(model, path):
    inputs = ({"words": words} for words in common.read_words(path))
    consume(map(_predictor(model).predict_batch_json, chunked(inputs, 5000)))


def parser_latency(model, path):
    from ire2f_allennlp import Parser

    parse = Parser.load(model).parse
    return common.median_latency(lambda words: list(parse([words])), path)


def predictor_latency(model, path):
    predict = _predictor(model).predict_json
    return common.median_latency(lambda words: predict({"words": words}), path)


common.run(parser, predictor, parser_latency, predictor_latency)
