"""XML as a tree without namespaces. Nothing outside the file is loaded."""

import re
from html.entities import html5

from lxml import etree

from sensedrift.errors import InputError

type Element = etree._Element


def parse_xml(content: str | bytes, location: object) -> Element:
    """Parse decoded text, or bytes in the encoding that they declare.

    Entities that only a DTD would declare are read as HTML's, which took them from the same lists.
    """
    encoding = "utf-8" if isinstance(content, str) else None
    markup = content.lstrip().encode(errors="replace") if isinstance(content, str) else content
    declared = {*re.findall(rb"<!ENTITY\s+(\w+)", markup), b"amp", b"lt", b"gt", b"quot", b"apos"}

    def resolve_entity(entity: re.Match[bytes]) -> bytes:
        letters = "" if entity[1] in declared else html5.get(f"{entity[1].decode()};", "")
        return "".join(f"&#{ord(letter)};" for letter in letters).encode() or entity[0]

    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities="internal",
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(re.sub(rb"&(\w+);", resolve_entity, markup), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"Can't read {location} as XML: {error.msg}.") from error
    for element in root.iter(etree.Element):
        element.tag = str(element.tag).rpartition("}")[2]
    return root
