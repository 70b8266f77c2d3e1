"""PyTorch Lightning."""

from collections import defaultdict
from typing import Any

from leaklint.libraries.stubs.primitives import (
    Driven,
    Hyperparameters,
    Network,
    defines,
    is_a,
    reads_arguments,
    repeatably,
    show,
    store,
    stored,
    surely,
)


class LightningDataModule(Hyperparameters):
    _is_set_up = False

    def prepare_data(self) -> None:
        pass

    def setup(self, stage: Any = None) -> None:
        pass


class LightningModule(LightningDataModule, Network):
    _logged: tuple[Any, ...] = ()

    def log(self, name: Any, value: Any = None, *options: Any, **settings: Any) -> None:
        """A training log is no result. The name tells what a callback monitors."""
        self._logged = (*self._logged, name)

    def log_dict(self, dictionary: Any, *options: Any, **settings: Any) -> None:
        self._logged = (*self._logged, *dictionary)

    def manual_backward(self, loss: Any, *options: Any, **settings: Any) -> None:
        pass

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: Any = None, **settings: Any) -> Any:
        saved = stored(checkpoint_path)
        if is_a(saved, _Checkpoint):
            return saved.load()
        model: Any = cls(**settings)
        model.load_state_dict(checkpoint_path)
        return model


class _Checkpoint:
    """The file of the best weights. Nothing is chosen until they are loaded."""

    def __init__(self, model: Any, network: Driven, watched: Any) -> None:
        self.model, self.network, self.watched = model, network, watched

    def load(self) -> Any:
        self.network.keep_best(self.watched)
        return self.model

    def __getitem__(self, key: Any) -> Any:
        self.load()
        return self.network.weights()


class ModelCheckpoint:
    _best: Any = None

    def __init__(
        self, dirpath: Any = None, filename: Any = None, monitor: Any = None, **settings: Any
    ) -> None:
        self.dirpath, self.monitor = dirpath, monitor
        folder = "lightning_logs" if surely(dirpath is None) else dirpath
        name = "best" if surely(filename is None) else filename
        self.best_model_path = f"{folder}/{name}.ckpt"

    @property
    def best_model_score(self) -> Any:
        return None if self._best is None else self._best.network.keep_best(self._best.watched)


class EarlyStopping:
    def __init__(self, monitor: Any = None, *options: Any, **settings: Any) -> None:
        self.monitor = monitor


class Trainer:
    lightning_module: Any = None
    datamodule: Any = None
    _watched: Any = None

    def __init__(self, callbacks: Any = None, **settings: Any) -> None:
        self._settings = settings
        self.callbacks = callbacks if is_a(callbacks, list) else [callbacks]
        # Before version 1.3, these two had arguments of their own.
        older = [settings.get("checkpoint_callback"), settings.get("early_stop_callback")]
        self._use([*self.callbacks, *older])

    def _use(self, given: list[Any]) -> None:
        self._stoppers = [each for each in given if is_a(each, EarlyStopping)]
        self._savers = [each for each in given if is_a(each, ModelCheckpoint)]
        self.checkpoint_callback = self._savers[0] if self._savers else ModelCheckpoint()

    def fit(
        self,
        model: Any = None,
        train_dataloaders: Any = None,
        val_dataloaders: Any = None,
        datamodule: Any = None,
        **settings: Any,
    ) -> None:
        if "train_dataloader" in settings:
            train_dataloaders = settings["train_dataloader"]
        if defines(train_dataloaders, "train_dataloader"):
            datamodule, train_dataloaders = train_dataloaders, None
        source = self._attach(model, datamodule, "fit")
        if defines(model, "configure_callbacks"):
            self._use([*_each(model.configure_callbacks()), *self._stoppers, *self._savers])
        given_by = None
        if train_dataloaders is None:
            train_dataloaders = source.train_dataloader()
        if val_dataloaders is None and defines(source, "val_dataloader"):
            given_by, val_dataloaders = source.val_dataloader, source.val_dataloader()
        of_training = self._logged_in_training(train_dataloaders)
        network = Driven(model, self._settings)
        network.fit(train_dataloaders)
        if val_dataloaders is None or surely(self._settings.get("limit_val_batches") == 0):
            return
        self._watched = [network.watch(each, given_by) for each in _each(val_dataloaders)]
        for stopper in self._stoppers:
            if not surely(stopper.monitor in of_training):
                network.keep_best(self._watched)
        for saver in self._savers:
            if not surely(saver.monitor is None) and not surely(saver.monitor in of_training):
                saver._best = _Checkpoint(model, network, self._watched)
                store(saver.best_model_path, saver._best)

    def _logged_in_training(self, loader: Any) -> Any:
        model = self.lightning_module
        if not (is_a(model, LightningModule) and defines(model, "training_step")):
            return ()
        model._logged = ()
        model.training_step(next(iter(loader)), 0)
        if defines(model, "on_train_epoch_end"):
            model.on_train_epoch_end()
        return model._logged

    def _attach(self, model: Any, datamodule: Any, stage: str) -> Any:
        """Sets up, and gives the object that has the loaders."""
        if model is not None:
            self.lightning_module = model
        if datamodule is not None:
            self.datamodule = datamodule
        source = self.lightning_module if self.datamodule is None else self.datamodule
        if is_a(source, LightningDataModule):
            if not source._is_set_up:
                source.prepare_data()
            # Lightning calls it for each stage. Its splits are taken to be the same each time.
            if not source._is_set_up or reads_arguments(source.setup):
                repeatably(source.setup, stage)
            source._is_set_up = True
        return source

    def _restored(
        self, stage: str, hook: str, model: Any, loaders: Any, datamodule: Any, ckpt_path: Any
    ) -> tuple[Driven, Any]:
        if defines(loaders, hook):
            datamodule, loaders = loaders, None
        source = self._attach(model, datamodule, stage)
        if surely(ckpt_path == "best") or surely(ckpt_path is None and model is None):
            saved = self.checkpoint_callback._best
        else:
            saved = stored(ckpt_path)
        if is_a(saved, _Checkpoint):
            self.lightning_module = saved.load()
        loaders = getattr(source, hook)() if loaders is None else loaders
        return Driven(self.lightning_module), loaders

    def _scores(self, network: Driven, loaders: Any, verbose: Any) -> Any:
        scores = [network.score(each) for each in _each(loaders)]
        self._watched = scores
        if verbose:
            show(scores)
        return [_by_any_name(score) for score in scores]

    def validate(
        self,
        model: Any = None,
        dataloaders: Any = None,
        ckpt_path: Any = None,
        verbose: Any = True,
        datamodule: Any = None,
        **settings: Any,
    ) -> Any:
        given = model, settings.get("val_dataloaders", dataloaders), datamodule, ckpt_path
        return self._scores(*self._restored("validate", "val_dataloader", *given), verbose)

    def test(
        self,
        model: Any = None,
        dataloaders: Any = None,
        ckpt_path: Any = None,
        verbose: Any = True,
        datamodule: Any = None,
        **settings: Any,
    ) -> Any:
        given = model, settings.get("test_dataloaders", dataloaders), datamodule, ckpt_path
        return self._scores(*self._restored("test", "test_dataloader", *given), verbose)

    def predict(
        self,
        model: Any = None,
        dataloaders: Any = None,
        datamodule: Any = None,
        return_predictions: Any = None,
        ckpt_path: Any = None,
        **settings: Any,
    ) -> Any:
        given = model, dataloaders, datamodule, ckpt_path
        network, loaders = self._restored("predict", "predict_dataloader", *given)
        return [network.predict(loaders)]

    @property
    def callback_metrics(self) -> Any:
        return _by_any_name(None if self._watched is None else self._watched[0])

    logged_metrics = callback_metrics


def from_argparse_args(args: Any, **settings: Any) -> Trainer:
    return Trainer(**settings)


class LightningCLI:
    def __init__(
        self, model_class: Any = None, datamodule_class: Any = None, **settings: Any
    ) -> None:
        self.model = model_class()
        self.datamodule = None if datamodule_class is None else datamodule_class()
        self.trainer = Trainer(**settings.get("trainer_defaults", {}))


class Fabric:
    """It only moves things to a device. The loop is the user's own."""

    def __init__(self, *options: Any, **settings: Any) -> None:
        pass

    def setup(self, *parts: Any, **settings: Any) -> Any:
        return parts[0] if len(parts) == 1 else parts

    setup_module = setup_optimizers = setup_dataloaders = to_device = all_gather = setup

    def backward(self, loss: Any, *options: Any, **settings: Any) -> None:
        loss.backward()

    def print(self, *values: Any, **settings: Any) -> None:
        show(values)

    log = log_dict = print


def _each(loaders: Any) -> Any:
    return loaders if is_a(loaders, list) else [loaders]


def _by_any_name(score: Any) -> Any:
    return defaultdict(lambda: score)
