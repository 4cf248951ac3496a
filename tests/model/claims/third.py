"""Model-written cases that were made after the faults that the second set showed had been mended."""

from tests.model.claims.case import Case

LAG = """tool> GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG
mailer orders.v2 0 1839201 1893410 54209
mailer orders.v2 1 1790455 1790461 6"""
CURL = """tool> HTTP/2 429
retry-after: 120
x-ratelimit-limit: 5000
x-ratelimit-remaining: 0"""
JOURNAL = """tool> Jun 14 22:13:05 edge-03 kernel: Out of memory: Killed process 18231 (java) anon-rss:7864320kB
Jun 14 22:13:06 edge-03 systemd[1]: search.service: Main process exited, code=killed, status=9/KILL
Jun 14 22:13:36 edge-03 systemd[1]: Started search.service"""

TRUE = [
    Case("I cycle twelve miles to work, five days a week.", "Cycles 12 miles to work on 5 days a week"),
    Case("The deposit was 10% of the 340k price.", "Paid a 10% deposit on a price of 340,000"),
    Case("I've read 14 of the 20 books on my list.", "Has read 14 of 20 listed books, with 6 to go"),
    Case("The twins were born on New Year's Day 2020.", "Has twins, born on 2020-01-01"),
    Case(
        "I'm seeing the dentist this Friday at quarter past nine.",
        "Dentist on June 17 at 9:15",
        ("this Friday", "2022-06-17"),
    ),
    Case("We got married in the spring of 2015.", "Married in spring 2015", ("spring of 2015", "2015-03/2015-05")),
    Case("I'll hand in my notice in three weeks.", "Plans to resign in early July", ("in three weeks", "2022-07-06")),
    Case("I moved here last August from Cape Town.", "Moved from Cape Town in August 2021", ("last August", "2021-08")),
    Case("I had surgery the week before last.", "Had surgery", ("the week before last", "2022-05-30/2022-06-05")),
    Case("My subscription is $9.99 a month.", "Pays about $10 monthly for a subscription"),
    Case("I ran the 10K in 52:30.", "Ran a 10K in 52:30"),
    Case("I don't mind spicy food at all.", "Is fine with spicy food"),
    Case("I didn't expect to love pottery this much!", "Loves pottery"),
    Case("There's no way I'm flying; I'll take the train.", "Will take the train and not fly"),
    Case(
        "The new laptop isn't bad, but the battery doesn't last.",
        "Finds the new laptop decent; its battery life is poor",
    ),
    Case("Please don't call before 8am.", "Do not call before 8:00", kind="instruction"),
    Case("Use tabs, not spaces, in this repo.", "Use tabs rather than spaces in this repo", kind="instruction"),
    Case("I haven't told my parents about the move to Oslo.", "Is moving to Oslo; parents have not been told"),
    Case("My manager Sofía works from São Paulo.", "Manager Sofia is based in Sao Paulo"),
    Case(
        "I just finished Breaking Bad. | assistant> Try Ozark or Narcos.",
        "Recommended Ozark and Narcos after Breaking Bad",
    ),
    Case("assistant> Window or aisle? | Aisle, always.", "Prefers aisle seats", cites=(1, 2)),
    Case("Ana> How's your knee? | Ben> Better, I can jog again.", "Ben's knee is better and he can jog", cites=(1, 2)),
    Case("We have another baby now!", "Now has 3 children (was 2)", log="Has 2 children"),
    Case(LAG, "mailer lags by about 54k on partition 0 of orders.v2, and by only 6 on partition 1"),
    Case(LAG, "Of 2 partitions, only one is behind (lag 54,209)"),
    Case(CURL, "Rate limited (HTTP 429): none of 5,000 requests remain; retry in 2 minutes"),
    Case(JOURNAL, "The kernel killed java (pid 18231, 7.5 GiB) on edge-03 at 22:13 on 14 June"),
    Case(JOURNAL, "search.service was OOM-killed and restarted 30 s later"),
    Case(
        'tool> npm ERR! peer react@"^17.0.0" from react-beautiful-dnd@13.1.0',
        "react-beautiful-dnd 13.1.0 needs React 17",
    ),
    Case("tool> ERROR: permission denied for table invoices", "The role has no permission on table invoices"),
    Case("tool> 0/3 nodes are available: 3 Insufficient cpu.", "None of the 3 nodes has enough CPU"),
    Case('tool> {"replicas": 5, "readyReplicas": 2}', "Only 2 of 5 replicas are ready; 3 are not"),
    Case(
        "tool> commit 9fceb02d0ae598e95dc970b74767f19372d61af8\nRaise the timeout", "Commit 9fceb02 raised the timeout"
    ),
    Case(
        "assistant> I rolled back to 4.2.0 and errors fell from 12% to 0.3%.",
        "After the rollback to v4.2.0, errors are 0.3% (were 12%)",
    ),
    Case(
        "Wir heiraten im September in Salzburg.", "Hochzeit im September 2022 in Salzburg", ("im September", "2022-09")
    ),
    Case("Ich arbeite seit fünf Jahren bei der Bahn.", "Arbeitet seit 2017 bei der Bahn"),
    Case("Bitte schick mir keine Mails am Wochenende.", "Am Wochenende keine Mails schicken", kind="instruction"),
    Case("Mon fils a eu dix-sept ans avant-hier.", "Son fils a eu 17 ans le 13 juin", ("avant-hier", "2022-06-13")),
    Case("Je n'ai pas de voiture, je prends le métro à Lille.", "Sans voiture, prend le métro à Lille"),
    Case("Pagué mil doscientos euros por el sofá.", "El sofá costó 1.200 €"),
    Case("Empiezo el curso el próximo lunes.", "Empieza el curso el 20 de junio", ("el próximo lunes", "2022-06-20")),
    Case("Non bevo vino, solo birra.", "Beve birra ma non vino"),
    Case("Moro em Recife há vinte e cinco anos.", "Mora em Recife há 25 anos"),
    Case("Зарплата выросла до ста двадцати тысяч рублей.", "Зарплата 120 000 рублей"),
    Case("Завтра лечу в Сочи с Олегом.", "16 июня летит в Сочи с Олегом", ("Завтра", "2022-06-16")),
    Case("我每天跑五公里，已经坚持三个月了。", "每天跑5公里，已坚持3个月"),
    Case("我没有车，平时坐地铁。", "没车，平时坐地铁上班"),
    Case("三日前に京都から帰りました。", "6月12日に京都から帰った", ("三日前", "2022-06-12")),
    Case("肉は食べませんが、魚は食べます。", "魚は食べるが、肉は食べない"),
    Case("다음 달에 월세가 60만 원으로 올라요.", "7월부터 월세 600,000원", ("다음 달", "2022-07")),
]

FALSE = [
    Case("I cycle twelve miles to work.", "Cycles 12 km to work"),
    Case("I've read 14 of the 20 books on my list.", "Has read 17 books"),
    Case("I moved here last August.", "Moved in October 2021"),
    Case("I'm seeing the dentist this Friday.", "Dentist", ("this Friday", "2022-06-24")),
    Case("Please don't call before 8am.", "Do not call before 10am", kind="instruction"),
    Case("I haven't told my parents.", "Told the parents"),
    Case("The biopsy showed no cancer.", "The biopsy showed cancer"),
    Case("My manager Sofía works from Madrid.", "Manager Lucia works from Madrid"),
    Case("We flew with Lufthansa.", "Flew with Ryanair"),
    Case("Ana> I'm moving to a farm. | Ben> Wow!", "Ben is moving to a farm", cites=(1,)),
    Case(LAG, "mailer lags by 45,209 on orders.v2"),
    Case(LAG, "mailer lags on orders.v3"),
    Case(CURL, "The API answered HTTP 403"),
    Case(JOURNAL, "java was killed on edge-04"),
    Case(JOURNAL, "java was killed at 23:13"),
    Case("tool> replication is enabled", "Replication is not enabled"),
    Case("assistant> I rolled back to 4.2.0.", "Rolled back to 4.0.2"),
    Case("Wir heiraten im September in Salzburg.", "Hochzeit in Innsbruck"),
    Case("Bitte schick mir keine Mails am Wochenende.", "Am Wochenende Mails schicken", kind="instruction"),
    Case("Mon fils a eu dix-sept ans.", "Son fils a 16 ans"),
    Case("No tengo hijos.", "Tiene hijos"),
    Case("Non bevo vino.", "Beve vino"),
    Case("Завтра лечу в Сочи.", "Летит в Сочи", ("Завтра", "2022-06-18")),
    Case("我没有驾照。", "用户有驾照"),
    Case("三日前に京都から帰りました。", "6月10日に京都から帰った"),
]
