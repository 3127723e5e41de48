"""Validates an object against its upstream CRD, with unknown fields refused and not pruned."""

import jsonschema
import yaml


def strictly(schema):
    if isinstance(schema, dict):
        closed = (
            {"additionalProperties": False} if isinstance(schema.get("properties"), dict) and "type" in schema else {}
        )
        return {key: strictly(value) for key, value in schema.items()} | closed
    return schema


def validate(item, shared):
    group, version = item["apiVersion"].split("/")
    crd = yaml.load((shared / "crds" / f"{group}_{item['kind'].lower()}s.yaml").read_text(), yaml.CSafeLoader)
    (schema,) = (entry["schema"]["openAPIV3Schema"] for entry in crd["spec"]["versions"] if entry["name"] == version)
    # Without a check of the schema itself, whose patterns are Go's.
    jsonschema.Draft7Validator(strictly(schema)).validate(item)
