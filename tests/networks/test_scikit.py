import numpy as np
import pytest
from onnx import helper
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

from symmorse import InputError, load
from tests.oracles.readers import onnx_model, outputs, softmax

pytestmark = pytest.mark.filterwarnings("ignore")

X = np.random.default_rng(0).normal(1, 2, size=(30, 3)).astype(np.float32)


def exported(pipeline):
    """The graph that skl2onnx writes: a scaler, the layers, probabilities and a label."""
    scaler, mlp = pipeline[0], pipeline[-1]
    origin, scale = (
        scaler.inverse_transform(np.zeros((1, 3)))[0],
        np.diff(scaler.transform([[0] * 3, [1] * 3]), axis=0)[0],
    )
    ml = {"domain": "ai.onnx.ml"}
    steps = [("Scaler", ..., ml | {"offset": origin.tolist(), "scale": scale.tolist()})]
    steps.append(("Cast", ..., {"to": 1}))
    names = [mlp.activation] * (len(mlp.coefs_) - 1) + [mlp.out_activation_]
    for W, b, name in zip(mlp.coefs_, mlp.intercepts_, names, strict=True):
        steps += [("MatMul", ..., np.float32(W)), ("Add", ..., np.float32([b]))]
        steps.append(("Sigmoid" if name == "logistic" else name.title(), ...))
    if not hasattr(mlp, "classes_"):
        return onnx_model(["N", 3], *steps, ("Reshape", ..., [-1, 1]))
    if mlp.n_outputs_ == 1:
        steps += [("Sub", np.float32(1), ...), ("Concat", ..., f"n{len(steps)}", {"axis": 1})]
    scores = f"n{len(steps)}"
    steps += [
        ("ArgMax", ..., {"axis": 1}),
        ("ArrayFeatureExtractor", mlp.classes_.astype(object), ..., ml),
    ]
    steps += [("Reshape", ..., [-1]), ("ZipMap", scores, ml | {"classlabels_strings": ["a"]})]
    model = onnx_model(["N", 3], *steps)
    model.graph.output.append(helper.make_empty_tensor_value_info(f"n{len(steps) - 1}"))
    return model


@pytest.mark.parametrize(
    ("classes", "activation", "scaler"),
    [
        (2, "logistic", StandardScaler()),
        (3, "relu", MinMaxScaler()),
        (0, "tanh", StandardScaler(with_mean=False)),
        (0, "identity", StandardScaler(with_std=False)),
    ],
)
def test_scikit_learn_live_and_through_onnx(tmp_path, classes, activation, scaler):
    kind = MLPClassifier if classes else MLPRegressor
    mlp = kind(hidden_layer_sizes=(4, 5), activation=activation, max_iter=3, random_state=0)
    model = make_pipeline(scaler, mlp)
    model.fit(X, np.array(list("abc"))[np.arange(30) % classes] if classes else X[:, 0])
    (tmp_path / "m.onnx").write_bytes(exported(model).SerializeToString())
    expected = model.predict_proba(X[:1])[0] if classes else model.predict(X[:1])
    for network in (load(model), load(tmp_path / "m.onnx")):
        assert network.layer_widths == (3, 4, 5, 3 if classes == 3 else 1)
        y = outputs(network, X[0])
        np.testing.assert_allclose(softmax(y) if classes == 3 else y, expected[-len(y) :], 1e-4)


def test_other_estimators_are_refused():
    curved = make_pipeline(PolynomialFeatures(), MLPRegressor(max_iter=1)).fit(X, X[:, 0])
    refusals = [(curved, "PolynomialFeatures"), (MLPRegressor(), "fit"), (MinMaxScaler(), "MLP")]
    reduced = make_pipeline(StandardScaler(), PCA(2), MLPRegressor(max_iter=1)).fit(X, X[:, 0])
    refusals += [
        (reduced, "step 'pca': PCA"),
        (MLPClassifier(max_iter=1).fit(X, X > 1), "multilabel"),
    ]
    for estimator, message in refusals:
        with pytest.raises(InputError, match=f"scikit-learn model: .*{message}"):
            load(estimator)
