"""Jira's own words in German, French, Spanish, Chinese and Japanese, which it uses in exports."""

import re
from functools import lru_cache

HEADERS = {
    "key": "vorgangsschlüssel schlüssel clédeticket cléduticket clé clavedeincidencia clave "
    "问题关键字 事务密钥 关键字 課題キー キー",
    "id": "vorgangsid iddeticket iddelaincidencia 问题id 課題id",
    "type": "vorgangstyp typedeticket tipodeincidencia 问题类型 事务类型 課題タイプ",
    "resolution": "lösung résolution resolución 解决结果 解决方案 解決状況",
    "status": "état estado 状态 ステータス",
    "created": "erstellt création créé creada creado 创建日期 创建时间 已创建 作成日",
    "resolved": "erledigt résolu résolue resuelta resuelto 已解决 解决日期 解決日",
    "updated": "aktualisiert miseàjour actualizada actualizado 已更新 更新日期 更新日",
    "affected": "betrifftversionen affectelalesversions versionesafectadas 影响版本 影響バージョン",
    "fix_versions": "lösungsversionen versionscorrigées versionscorrigée versionescorregidas "
    "修复的版本 修复版本 修正バージョン",
    "title": "zusammenfassung résumé resumen 概要 摘要 要約",
    "parent": "cléparent cléparente übergeordnet principal 父级id 親id",
    "description": "beschreibung descripción 描述 説明",
}
"""In lower case, without spaces and punctuation."""

_NAMES = {
    "bug": "fehler, bogue, anomalie, error, 故障, 缺陷, バグ",
    "sub-task": "unteraufgabe, sous-tâche, subtarea, 子任务, サブタスク",
    "task": "aufgabe, tâche, tarea, 任务, タスク",
    "fixed": "behoben, corrigé, corregida, corregido, solucionada, 已修复, 修正済み",
    "done": "fertig, erledigt, terminé, terminé(e), fini, listo, hecho, finalizada, 完成, 已完成, 完了",
    "resolved": "gelöst, résolu, résolue, resuelta, resuelto, 已解决, 解決済み",
    "closed": "geschlossen, fermé, fermée, cerrada, cerrado, 已关闭, クローズ",
    "reopened": "erneut geöffnet, rouvert, réouvert, reabierta, 重新打开, 再オープン",
}
_ENGLISH = {name: english for english, names in _NAMES.items() for name in names.split(", ")}

_MONTHS = {
    "jan": "januar janv janvier ene enero 一月",
    "feb": "februar fév févr février febrero 二月",
    "mar": "mär mrz märz mars marzo 三月",
    "apr": "avr avril abr abril 四月",
    "may": "mai mayo 五月",
    "jun": "juni juin junio 六月",
    "jul": "juli juil juillet julio 七月",
    "aug": "aoû août ago agosto 八月",
    "sep": "sept septembre septiembre 九月",
    "oct": "okt oktober octobre octubre 十月",
    "nov": "novembre noviembre 十一月",
    "dec": "dez dezember déc décembre dic diciembre 十二月",
    "am": "上午 午前",
    "pm": "下午 午後",
}
_DATE_WORDS = {word: english for english, words in _MONTHS.items() for word in (english, *words.split())}


@lru_cache(maxsize=4096)
def in_english(name: str) -> str:
    """A type, status or resolution in the form in which names are compared."""
    plain = " ".join(name.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())
    return _ENGLISH.get(plain, plain)


def date_in_english(date: str) -> str:
    """Takes lower case."""
    date = re.sub(r"(?<=/)(1[0-2]|0?[1-9])月(?=/)", lambda month: list(_MONTHS)[int(month[1]) - 1], date)
    date = re.sub(r"([^\W\d]+)\.?", lambda word: _DATE_WORDS.get(word[1], word[0]), date)
    date = re.sub(r"\b([ap])\. m\.", r"\1m", date)
    return re.sub(r"([ap]m) ?([\d:]+)$", r"\2 \1", date)
