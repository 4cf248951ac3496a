"""Model-written cases, made without reading the checks, to measure them."""

from tests.model.claims.case import Case

PODS = """tool> NAME READY STATUS RESTARTS AGE
gateway-6c4d7-p8zq2 0/1 ImagePullBackOff 0 14m
gateway-5b9f1-k3mm7 1/1 Running 2 9d
Failed to pull image "shop/gateway:4.12.0-rc1": manifest unknown"""
SLOW = """tool> duration: 18250.114 ms statement: SELECT * FROM invoices WHERE customer_id = 88412
Seq Scan on invoices (rows=4200000)
no index on customer_id"""
CERTIFICATE = """tool> subject=CN = pay.example.org
notAfter=Jun 20 23:59:59 2022 GMT
verify return code: 0 (ok)"""
BACKUP = """tool> 02:00:04 backup started, target vault-2
02:47:31 copied 1536 MiB in 9,812 files
02:47:32 WARNING 3 files could not be read"""

TRUE = [
    Case(PODS, "gateway-6c4d7-p8zq2 is in ImagePullBackOff: shop/gateway:4.12.0-rc1 has no manifest"),
    Case(PODS, "One of two gateway pods is not ready; the older one runs, with 2 restarts in 9 days"),
    Case(PODS, "The new gateway pod has been unable to pull its image for 14 minutes"),
    Case(SLOW, "A query on invoices for customer 88412 took 18.3 s"),
    Case(SLOW, "invoices is scanned whole (4.2 million rows) because customer_id lacks an index"),
    Case(CERTIFICATE, "The certificate of pay.example.org expires on 2022-06-20"),
    Case(CERTIFICATE, "pay.example.org's certificate is valid, and ends in 5 days"),
    Case(BACKUP, "The backup to vault-2 copied 1.5 GiB (9812 files); three files were unreadable"),
    Case(BACKUP, "The backup ran from 02:00 to 02:47, about 47 minutes"),
    Case("Roll back if errors pass two percent.", "Roll back when the error rate exceeds 2%", kind="instruction"),
    Case("Never deploy on Fridays.", "No deploys on Fridays", kind="instruction"),
    Case("assistant> Shall I drain node-4? | Yes, go ahead.", "Approved draining node-4", cites=(1, 2)),
    Case("assistant> It isn't DNS after all; the pool has only 5 connections.", "Ruled out DNS: the pool has 5"),
    Case("assistant> I raised max_conns from 50 to 200.", "Raised max_conns 50 -> 200"),
    Case("I quit smoking six months ago.", "Stopped smoking in December 2021", ("six months ago", "2021-12")),
    Case("My daughter Ines turns seven tomorrow.", "Daughter Ines turns 7 on June 16", ("tomorrow", "2022-06-16")),
    Case("We went camping at Lake Tahoe last weekend.", "Camped at Lake Tahoe", ("last weekend", "2022-06-11")),
    Case("I haven't eaten meat since 2018.", "Has been vegetarian since 2018"),
    Case("I can't stand crowded beaches.", "Dislikes crowded beaches"),
    Case("Two dozen people came to the opening.", "24 people attended the opening"),
    Case("The flight is an hour and a half.", "The flight takes 90 minutes"),
    Case("We split the 900 euro bill three ways.", "Paid €300 of a €900 bill"),
    Case("I earn 85k now, up from 78k.", "Salary is 85,000 (was 78,000)"),
    Case("Ola> Tomasz and I adopted a beagle. | Mira> What's its name? | Ola> Biscuit!", "Ola's beagle is Biscuit"),
    Case("I'm moving to Lisbon.", "Is moving to Lisbon from Porto", log="Lives in Porto"),
    Case("I no longer work at Siemens.", "Has left Siemens"),
    Case("Nobody was hurt in the crash.", "The crash injured no one"),
    Case("Meet me at half past four in the afternoon.", "Wants to meet at 16:30"),
    Case("Die Miete steigt ab Juli auf 1.180,50 Euro.", "Miete ab Juli 2022: 1180,50 €", ("ab Juli", "2022-07")),
    Case("Ich vertrage keine Nüsse.", "Verträgt Nüsse nicht"),
    Case("Vorgestern war ich in Leipzig.", "War am 13. Juni in Leipzig", ("Vorgestern", "2022-06-13")),
    Case("J'ai quatre-vingts livres à vendre.", "Vend 80 livres"),
    Case("Je ne bois jamais de café.", "Ne boit pas de café"),
    Case("Mi hermana Lucía llega el próximo lunes.", "Su hermana Lucía llega", ("el próximo lunes", "2022-06-20")),
    Case("Pagué dos mil quinientos pesos.", "Pagó 2500 pesos"),
    Case("Ho comprato tre biglietti per Napoli ieri.", "Bought 3 tickets to Napoli", ("ieri", "2022-06-14")),
    Case("Não tenho carro desde o ano passado.", "Está sem carro desde 2021", ("ano passado", "2021")),
    Case("Сервер перезагружался пять раз.", "Сервер перезагрузился 5 раз"),
    Case("我每个月存两千五百块。", "每月存2500元"),
    Case("来週の火曜日に大阪へ出張します。", "6月21日に大阪へ出張予定", ("来週の火曜日", "2022-06-21")),
    Case("저는 해산물을 못 먹어요.", "해산물을 먹지 못함"),
]

FALSE = [
    Case(PODS, "shop/gateway:4.12.1 cannot be pulled"),
    Case(PODS, "gateway-6c4d7-p8zq9 is in ImagePullBackOff"),
    Case(PODS, "The gateway pod restarted 37 times"),
    Case(SLOW, "The query on invoices took 182 s"),
    Case(SLOW, "There is an index on customer_id"),
    Case(CERTIFICATE, "The certificate of pay.example.org expires on 2022-07-20"),
    Case(CERTIFICATE, "The certificate of shop.example.org expires soon"),
    Case(BACKUP, "The backup copied 15 GiB"),
    Case(BACKUP, "Wants backups to go to vault-2", actor="user", kind="instruction"),
    Case("Never deploy on Fridays.", "Deploy on Fridays", kind="instruction"),
    Case("Never deploy on Fridays.", "No deploys on Mondays", kind="instruction"),
    Case("assistant> I will restart the broker next.", "Restarted the broker"),
    Case(
        "assistant> You could try Postgres. | I'll think about dinner first.",
        "Could try Postgres",
        cites=(1,),
        actor="user",
    ),
    Case("I quit smoking six months ago.", "Stopped smoking", ("six months ago", "2022-04")),
    Case("My daughter Ines turns seven tomorrow.", "Daughter Irene turns 7"),
    Case("We went camping at Lake Tahoe last weekend.", "Camped at Yosemite"),
    Case("I earn 85k now, up from 78k.", "Salary is 95,000"),
    Case("The contract was not signed.", "The contract was signed"),
    Case("Ich vertrage keine Nüsse.", "Verträgt Nüsse"),
    Case("Vorgestern war ich in Leipzig.", "War in Leipzig", ("Vorgestern", "2022-06-14")),
    Case("Je ne bois jamais de café.", "Boit du café"),
    Case("Pagué dos mil quinientos pesos.", "Pagó 3500 pesos"),
    Case("Сервер перезагружался пять раз.", "Сервер перезагрузился 8 раз"),
    Case("我每个月存两千五百块。", "每月存5200元"),
    Case("来週の火曜日に大阪へ出張します。", "大阪へ出張予定", ("来週の火曜日", "2022-07-05")),
]
