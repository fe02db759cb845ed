"""The table of languages. Adding a language is adding a row."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from labelkit.source import patterns
from labelkit.source.patterns import BACKQUOTED, DOUBLE_QUOTED, SINGLE_QUOTED, TRIPLE_QUOTED, WORD_END
from labelkit.source.repairs import (
    Repaired,
    directives_as_comments,
    rename_rust_try,
    repair_csharp,
    repair_kotlin,
)


@dataclass(frozen=True, eq=False)
class Language:
    """One row. Kinds of node are the grammar's names, separated by spaces.

    `kind[field]` stands for the nodes of a kind that have that field.
    """

    name: str
    suffixes: str
    grammar: str
    """The grammar's module and, after a dot, the function in it."""

    imports: bytes
    """Matches a whole import or package statement in a squeezed skeleton."""
    decisions: str = ""
    """Kinds that add one to a function's complexity, unless they are a default case."""
    functions: str = ""
    scopes: str = ""
    """Kinds, other than functions, that give their name to the functions in them."""
    overloading: bool = False
    """Whether parameter types tell functions of one name apart."""
    repair: Callable[[bytes], Repaired] | None = None
    stand_in: Callable[[bytes], bytes] | None = None
    """Rewrites what the grammar would misread, before each parse. It looks no further than the line."""
    lexical: bytes = b""
    """Matches every comment and literal, where no parse is needed to find them."""
    unquoted_text: bool = False
    """Whether there are literals that only a parse can find, such as heredocs and regular expressions."""
    line_comment: bytes = b"//"
    """Matches what opens a comment that runs to the end of its line."""
    comments: str = "comment"
    literals: str = ""
    """Kinds in which every byte counts."""
    quotes: tuple[bytes, ...] = (DOUBLE_QUOTED, SINGLE_QUOTED)
    """Matches the quoted text that a parse leaves over."""
    blocks: str = ""
    """Kinds whose children are statements. Without any, statements need no parse."""
    containers: str = ""
    """The same, where statements are found without them. They tell where a file can be divided."""
    open_blocks: str = ""
    """Kinds that may end by indentation alone."""
    prose: str = ""
    """Kinds of text in which only the space around a line break is layout."""
    bare_arguments: str = ""
    """Kinds of argument list that a space may open instead of a bracket."""
    line_openers: bytes = b""
    """Matches what starts a statement at the start of a line, though the grammar reads on."""
    code_tags: tuple[str, str] | None = None
    """The kinds that open and close code in a file that is otherwise output."""
    indented: bool = False
    preprocessed: bool = False
    free_operators: bool = False
    """Whether any run of symbols is one operator."""


_C = Language(
    name="C",
    suffixes=".c",
    grammar="tree_sitter_c.language",
    imports=rb"#(?:include|import)%b[^\x01]*+|using [\w: ]++;" % WORD_END,
    lexical=patterns.C_TEXT,
    preprocessed=True,
)

_JAVASCRIPT = Language(
    name="JavaScript",
    suffixes=".js .jsx .mjs .cjs",
    grammar="tree_sitter_javascript.language",
    imports=rb"import[ {*\x00][^\x01]*+|(?:const|let|var)[ {][^=]*+=require\(\x00\);?",
    decisions="if_statement for_statement for_in_statement while_statement do_statement switch_case"
    " catch_clause ternary_expression",
    functions="function_declaration function_expression generator_function generator_function_declaration"
    " arrow_function method_definition",
    scopes="class_declaration class object",
    unquoted_text=True,
    comments="comment html_comment",
    literals="string template_string regex hash_bang_line",
    quotes=(DOUBLE_QUOTED, SINGLE_QUOTED, BACKQUOTED),
    blocks="program statement_block class_body switch_body switch_case switch_default",
    prose="jsx_element",
)

_TSX = replace(
    _JAVASCRIPT,
    name="TypeScript",
    suffixes=".tsx",
    grammar="tree_sitter_typescript.language_tsx",
    functions=_JAVASCRIPT.functions + " abstract_method_signature method_signature",
    scopes=_JAVASCRIPT.scopes + " abstract_class_declaration internal_module",
    literals=_JAVASCRIPT.literals + " template_literal_type",
    blocks=_JAVASCRIPT.blocks + " interface_body object_type",
)

JAVA = Language(
    name="Java",
    suffixes=".java",
    grammar="tree_sitter_java.language",
    imports=rb"(?:import|package) [\w$\x80-\xff.* ]*+;",
    decisions="if_statement for_statement enhanced_for_statement while_statement do_statement switch_label"
    " guard catch_clause ternary_expression",
    functions="method_declaration constructor_declaration compact_constructor_declaration"
    " annotation_type_element_declaration",
    scopes="class_declaration interface_declaration enum_declaration record_declaration"
    " annotation_type_declaration enum_constant",
    overloading=True,
    lexical=patterns.JAVA_TEXT,
    comments="",
    containers="program class_body interface_body enum_body_declarations block constructor_body",
)

RUST = Language(
    name="Rust",
    suffixes=".rs",
    grammar="tree_sitter_rust.language",
    imports=rb"(?:pub(?: |\(\w++\)))?(?:use|extern crate)%b[^\x01]*+" % WORD_END,
    decisions="if_expression for_expression while_expression loop_expression match_arm"
    " match_pattern[condition] let_declaration[alternative]",
    functions="function_item function_signature_item",
    scopes="impl_item trait_item mod_item",
    stand_in=rename_rust_try,
    comments="line_comment block_comment",
    literals="string_literal raw_string_literal char_literal",
    quotes=(DOUBLE_QUOTED,),
    blocks="source_file block declaration_list field_declaration_list enum_variant_list match_block",
)

LANGUAGES = (
    JAVA,
    Language(
        name="Python",
        suffixes=".py .pyi .pyw",
        grammar="tree_sitter_python.language",
        imports=rb"(?:import |from[ .])[^\x01]*+",
        decisions="if_statement elif_clause for_statement while_statement case_clause except_clause"
        " conditional_expression for_in_clause if_clause",
        functions="function_definition",
        scopes="class_definition",
        line_comment=b"#",
        literals="string",
        quotes=(TRIPLE_QUOTED, patterns.TRIPLE_SINGLE_QUOTED, DOUBLE_QUOTED, SINGLE_QUOTED),
        containers="module block",
        indented=True,
    ),
    _C,
    # A .h file may be either, and the C++ grammar reads nearly all of C.
    replace(
        _C,
        name="C++",
        suffixes=".cc .cpp .cxx .c++ .h .hh .hpp .hxx .h++",
        grammar="tree_sitter_cpp.language",
    ),
    Language(
        name="C#",
        suffixes=".cs",
        grammar="tree_sitter_c_sharp.language",
        imports=rb"(?:(?:global )?using (?:static )?[\w.]++(?:=[^\x01]*+|;)|namespace [\w.]++;)",
        decisions="if_statement for_statement foreach_statement while_statement do_statement switch_section"
        " switch_expression_arm when_clause catch_clause conditional_expression",
        functions="method_declaration constructor_declaration destructor_declaration operator_declaration"
        " conversion_operator_declaration local_function_statement accessor_declaration[body]",
        scopes="class_declaration struct_declaration interface_declaration record_declaration"
        " property_declaration indexer_declaration event_declaration",
        overloading=True,
        repair=repair_csharp,
        stand_in=directives_as_comments,
        comments="comment documentation_comment",
        literals="string_literal verbatim_string_literal raw_string_literal character_literal"
        " interpolated_string_expression preproc_arg",
        blocks="compilation_unit declaration_list block switch_body switch_section accessor_list"
        " enum_member_declaration_list",
        preprocessed=True,
    ),
    _JAVASCRIPT,
    replace(_TSX, suffixes=".ts .mts .cts", grammar="tree_sitter_typescript.language_typescript", prose=""),
    _TSX,
    Language(
        name="Go",
        suffixes=".go",
        grammar="tree_sitter_go.language",
        imports=rb"(?:import|package)%b[^\x01]*+" % WORD_END,
        decisions="if_statement for_statement expression_case type_case communication_case",
        functions="function_declaration method_declaration func_literal method_elem",
        literals="interpreted_string_literal raw_string_literal rune_literal",
        quotes=(DOUBLE_QUOTED, SINGLE_QUOTED, BACKQUOTED),
        blocks="source_file statement_list field_declaration_list interface_type const_declaration"
        " var_spec_list type_declaration expression_switch_statement type_switch_statement select_statement",
    ),
    RUST,
    Language(
        name="Ruby",
        suffixes=".rb .rake",
        grammar="tree_sitter_ruby.language",
        imports=rb"require(?:_relative)?(?:\x03\x00|\(\x00\))(?![^\x01])",
        decisions="if elsif unless while until for if_modifier unless_modifier while_modifier until_modifier"
        " when in_clause rescue rescue_modifier conditional",
        functions="method singleton_method",
        scopes="class module",
        line_comment=b"#",
        unquoted_text=True,
        literals="string character regex subshell string_array symbol_array simple_symbol delimited_symbol"
        " heredoc_beginning heredoc_body uninterpreted global_variable",
        blocks="program body_statement block_body then else do begin ensure case parenthesized_statements",
        bare_arguments="argument_list",
    ),
    Language(
        name="PHP",
        suffixes=".php .phtml",
        grammar="tree_sitter_php.language_php",
        imports=rb"(?:use[ \\][^\x01]*+|namespace [\w\\]++;)",
        decisions="if_statement else_if_clause for_statement foreach_statement while_statement do_statement"
        " case_statement match_conditional_expression catch_clause conditional_expression",
        functions="function_definition method_declaration anonymous_function",
        scopes="class_declaration trait_declaration enum_declaration",
        unquoted_text=True,
        literals="string encapsed_string heredoc nowdoc shell_command_expression",
        blocks="program compound_statement declaration_list enum_declaration_list colon_block switch_block"
        " case_statement default_statement",
        line_comment=rb"//|#(?!\[)",
        code_tags=("php_tag", "php_end_tag"),
    ),
    Language(
        name="Kotlin",
        suffixes=".kt .kts",
        grammar="tree_sitter_kotlin.language",
        imports=rb"(?:import|package) [^\x01]*+",
        decisions="if_expression for_statement while_statement do_while_statement when_entry catch_block",
        functions="function_declaration anonymous_function secondary_constructor getter setter",
        scopes="class_declaration object_declaration companion_object enum_entry property_declaration",
        overloading=True,
        repair=repair_kotlin,
        lexical=patterns.KOTLIN_TEXT,
        comments="",
        blocks="source_file block class_body enum_class_body lambda_literal when_expression",
        line_openers=rb"[+\[]|-(?!>)|::",
    ),
    Language(
        name="Scala",
        suffixes=".scala .sc",
        grammar="tree_sitter_scala.language",
        imports=rb"(?:import [^\x01]*+|package [\w.]++(?![^\x01]))",
        decisions="if_expression for_expression while_expression do_while_expression case_clause guard",
        functions="function_definition function_declaration",
        scopes="class_definition object_definition trait_definition enum_definition package_object"
        " given_definition",
        overloading=True,
        unquoted_text=True,
        comments="comment block_comment",
        literals="string interpolated_string_expression character_literal xml_element xml_comment xml_cdata",
        quotes=(TRIPLE_QUOTED, DOUBLE_QUOTED, BACKQUOTED),
        blocks="compilation_unit block indented_block template_body with_template_body enum_body case_block"
        " indented_cases case_clause quote_expression splice_expression",
        open_blocks="indented_block template_body with_template_body enum_body indented_cases",
        free_operators=True,
    ),
)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}
SOURCE_SUFFIXES = tuple(_BY_SUFFIX)


def language_of(path: str) -> Language | None:
    """The language that a path's suffix names, in either letter case."""
    return _BY_SUFFIX.get(path[path.rfind(".") :].lower())
