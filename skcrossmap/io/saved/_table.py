"""The classes that can be saved. A file can name no other, so loading runs no foreign code."""

from . import (
    _closed_form,
    _local,
    _mapper,
    _max_margin,
    _migration,
    _reranker,
    _self_learning,
    _shared_space,
)

SCHEMAS = {
    schema.cls.__name__: schema
    for schema in (
        *_closed_form.SCHEMAS,
        _local.SCHEMA,
        _mapper.REVERSED,
        _max_margin.SCHEMA,
        *_migration.SCHEMAS,
        _reranker.SCHEMA,
        _self_learning.SCHEMA,
        _shared_space.SCHEMA,
    )
}
