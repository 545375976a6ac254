"""Registers a plugin's types and actions with QIIME 2, in one way for all three plugins."""

import functools
import importlib
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import qiime2
from qiime2.plugin import Citations, Plugin
from qiime2.sdk.util import is_semantic_type

from q2_patterns import __version__
from q2_patterns.artifacts.formats import ResultDirectoryFormat, as_metadata
from q2_patterns.plugin import galaxy
from q2_patterns.plugin.command_line import spare_full_collections
from q2_patterns.plugin.parameters import SHARED, Argument
from q2_patterns.plugin.tables import pass_tables_as_artifacts, reading_tables

WEBSITE = "https://library.qiime2.org"


class Registry:
    """A plugin under construction. Each of its modules has a `register(registry)`."""

    def __init__(self, name: str, paper: str, short_description: str, description: str) -> None:
        spare_full_collections(name)
        self.citations = Citations.load("citations.bib", package=f"q2_{name}")
        self.plugin = Plugin(
            name=name,
            version=__version__,
            website=WEBSITE,
            package=f"q2_{name}",
            # q2galaxy looks this up as an installed distribution.
            project_name="q2-patterns",
            short_description=short_description,
            description=description,
            citations=[self.citations[paper]],
        )

    def include(self, layer: str, *modules: str) -> None:
        """Registers what these modules of the plugin's `artifacts` or `actions` define.

        Parameters
        ----------
        layer
            'artifacts' or 'actions'.
        *modules
            Their names. Each has a `register(registry)`.
        """
        for module in modules:
            importlib.import_module(f"{self.plugin.package}.{layer}.{module}").register(self)

    def result(
        self,
        semantic_type: Any,
        directory_format: type[ResultDirectoryFormat],
        description: str,
        views: Mapping[type, Callable[[Any], Any]] | None = None,
        metadata: Callable[[Any], pd.DataFrame | pd.Series] | None = None,
        metadata_prefix: str = "",
    ) -> None:
        """Registers a type that stores `directory_format.result`.

        Parameters
        ----------
        semantic_type : SemanticType
        directory_format : type
        description : str
            What an artifact of the type holds, for users.
        views : mapping of type to function, optional
            Each turns the result into that type.
        metadata : function, optional
            Gives the result's table by sample or feature id, which makes the artifact usable as
            a metadata file.
        metadata_prefix : str
            Sets that table's common columns, such as `p_value`, apart from other results'.
        """
        symbol = semantic_type.fields[0] if semantic_type.fields else semantic_type
        self.plugin.register_semantic_types(symbol)
        self.plugin.register_formats(directory_format)
        self.plugin.register_artifact_class(semantic_type, directory_format, description)
        self.transformer(directory_format.result, directory_format, directory_format.holding)

        all_views = {directory_format.result: lambda result: result, **(views or {})}
        if metadata is not None:
            all_views[qiime2.Metadata] = lambda result: as_metadata(
                metadata(result), metadata_prefix
            )
        for view, convert in all_views.items():
            self.transformer(directory_format, view, _after_reading(convert))

    def transformer(self, source: type, target: type, convert: Callable[[Any], Any]) -> None:
        """One of the two must be our own: a pair registered twice stops every plugin loading.

        Parameters
        ----------
        source, target
            Formats or views.
        convert
            From the first to the second.
        """

        def transform(data: Any) -> Any:
            return convert(data)

        transform.__annotations__ = {"data": source, "return": target}
        self.plugin.register_transformer(transform)

    def method(self, function: Callable[..., Any], **details: Any) -> None:
        """Registers a method, which gets its tables with their types.

        Parameters
        ----------
        function
            The action.
        **details
            As for `_action`.
        """
        if not hasattr(function, "__wrapped__"):
            raise TypeError(f"Decorate {function.__name__} with @single_blas_thread.")
        as_called = _refusing_nan(reading_tables(function))
        pass_tables_as_artifacts(self._action(self.plugin.methods, as_called, **details).signature)

    def visualizer(self, function: Callable[..., None], **details: Any) -> None:
        """Registers a visualizer.

        Parameters
        ----------
        function
            The action.
        **details
            As for `_action`.
        """
        self._action(self.plugin.visualizers, function, **details)

    def pipeline(self, function: Callable[..., Any], **details: Any) -> None:
        """Registers a pipeline.

        Parameters
        ----------
        function
            The action.
        **details
            As for `_action`.
        """
        self._action(self.plugin.pipelines, function, **details)

    def _action(
        self,
        actions: Any,
        function: Callable[..., Any],
        *,
        name: str,
        description: str,
        citations: Sequence[str],
        examples: Sequence[Callable[[Any], None]],
        arguments: Mapping[str, Argument] | None = None,
        outputs: Mapping[str, Argument] | None = None,
    ) -> Any:
        """Registers `function` among `actions`. A name that begins with `_` hides an internal step.

        Parameters
        ----------
        name : str
            The title, which Galaxy searches and lists. Use the words that people look for.
        description : str
        citations : sequence of str
            Keys of the plugin's citations.bib.
        examples : sequence of functions
            Usage examples, which are also Galaxy's tests.
        arguments : mapping, optional
            Inputs and parameters, beyond or instead of the shared ones. It may describe more than
            `function` takes, so that a family of actions can share it.
        outputs : mapping, optional
            In the order that `function` returns them. A visualizer has none.

        Returns
        -------
        qiime2.sdk.Action
        """
        if function.__name__.startswith("_"):
            name = f"Internal step: {name[0].lower()}{name[1:]}"
        known = {**SHARED, **(arguments or {})}
        taken = {
            key: known[key]
            for key in inspect.signature(function).parameters
            if key not in ("ctx", "output_dir")
        }
        inputs = {key: a for key, a in taken.items() if is_semantic_type(a.type)}
        parameters = {key: a for key, a in taken.items() if key not in inputs}
        results: dict[str, Any] = {}
        if outputs is not None:
            results["outputs"] = [(key, a.type) for key, a in outputs.items()]
            results["output_descriptions"] = {key: a.help for key, a in outputs.items()}
        actions.register_function(
            function=function,
            name=name,
            description=description,
            inputs={key: a.type for key, a in inputs.items()},
            input_descriptions={key: a.help for key, a in inputs.items()},
            parameters={key: galaxy.keeping_help(a.type) for key, a in parameters.items()},
            parameter_descriptions={key: a.help for key, a in parameters.items()},
            citations=[self.citations[key] for key in citations],
            examples={example.__name__: example for example in examples},
            **results,
        )
        action = actions[function.__name__]
        galaxy.put_design_first(action.signature)
        return action


def _refusing_nan(action: Callable[..., Any]) -> Callable[..., Any]:
    """NaN passes QIIME 2's check of any range."""

    @functools.wraps(action)
    def checked(**arguments: Any) -> Any:
        for name, given in arguments.items():
            values = given if isinstance(given, list) else [given]
            if any(isinstance(value, float) and math.isnan(value) for value in values):
                raise ValueError(f"`{name}` must be a number, and NaN is none.")
        return action(**arguments)

    return checked


def _after_reading(convert: Callable[[Any], Any]) -> Callable[[ResultDirectoryFormat], Any]:
    return lambda directory: convert(directory.read())
