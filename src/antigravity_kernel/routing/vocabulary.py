"""The fixed lists of words that tell a sentence from a line of code. All are lower case.

No language needs to be listed for its sentences to be recognised. The lists settle short ones.
"""

from ..system.words import word_set

# Whole prompts. Words that are common names in code (y, n, next, done, stop) are left out.
REPLIES = frozenset(
    phrase.replace("_", " ")
    for phrase in word_set(
        """
        yes yeah yep yup no nope ok okay sure please thanks thank_you thx hi hello hey sorry
        continue go_on go_ahead carry_on keep_going proceed try_again again retry redo undo do_it
        why why_not how_so really explain elaborate summarize summarise shorter great perfect
        looks_good sounds_good never_mind not_quite not_yet not_now of_course and_then fix both
        describe normalise broken more thoughts help_me pls plz ty nah hmm huh wtf oops ugh cool
        nice tldr tl;dr eli5 simplify rephrase dedupe deduplicate vectorise vectorize refactor
        visualise visualize analyse analyze revert bigger smaller larger wider taller darker lighter
        faster simpler clearer prettier longer not_sure absolutely definitely exactly agreed bye
        goodbye
        sí vale gracias hola continúa sigue adelante sim não obrigado obrigada olá oui merci
        bonjour d'accord vas-y pourquoi ja nein danke bitte hallo weiter warum sì grazie ciao
        continua perché nee bedankt tak dziękuję dalej evet hayır devam teşekkürler tamam lanjut
        да нет спасибо привет продолжай продолжи дальше почему хорошо объясни так ні дякую
        是 是的 好 好的 对 不 不是 不对 可以 继续 繼續 谢谢 謝謝 你好 为什么
        はい いいえ 続けて ありがとう こんにちは なぜ 네 예 아니요 계속 고마워 감사합니다 안녕하세요
        왜 نعم لا شكرا تابع مرحبا כן לא תודה हाँ नहीं धन्यवाद नमस्ते ใช่ ไม่ ขอบคุณ สวัสดี
        """
    )
)

# Words that ask for something when they come first.
OPENERS = word_set(
    """
    add aggregate analyse analyze answer apply build calculate calc change chart check classify
    clean cluster combine compare compute convert correlate count create debug define delete
    describe detect determine do document download draw drop estimate evaluate explain explore
    extract fetch fill filter find fit fix forecast generate get give graph group identify
    implement improve inspect interpret investigate keep list load look make merge normalize
    optimize plot predict profile read refactor remove rename repeat replace rerun review rewrite
    run save say search show simplify sort split start stop suggest summarise summarize tell
    translate tidy undo use verify visualise visualize write hello hi hey thanks yes no ok
    okay good by average boxplot correlation distribution heatmap histogram scatterplot summary
    analiza calcula crea dibuja dime explica grafica haz muestra muestrame analise calcule
    crie explique mostre mostra faça affiche montre trace fais corrige berechne erstelle zeige
    zeig zeichne analysiere analizza calcola spiega disegna bereken toon maak laat oblicz narysuj
    hitung tampilkan jelaskan buat buatkan
    """
)

# Words that hold sentences together and that are seldom names.
# A Python keyword among them counts only where no statement could have it.
FUNCTION_WORDS = word_set(
    """
    is for from with him her his he she any under after before through during all
    the an this that these those it its it's me my we our you your they them their there i'm i'd
    what what's whats which who whom whose why how when where are was were be been am does did
    doesn't don't didn't isn't can can't could would should will shall has have had please let's
    of to by on at about into over per than then but so also only just now each every some many
    much most more between without using against versus vs instead again too very here need want
    el la los las un una del al que por para con como cual cuales cuantos este esta estos es de en
    mi cada os um uma da do dos das em na com qual quais quantos meu le les une des du et est sont
    dans pour par sur avec ce cette ces quel quelle quels combien comment moi je pas au aux
    der die den dem ein eine einen und ist sind von mit nach im zu auf wie wer welche warum ich
    mir nicht bitte il lo gli di della che quale quanti sono questo het een van voor wat hoe zijn
    niet ik mijn och att av vad hur og af hvad hvor hvordan er jeg til som det jak czy jest dla
    sie co se jaki ile ve bir bu ile ne kac mu yang dan apa ini itu untuk dari dengan berapa saya
    bagaimana kwa katika ang mga ano kya hai ka ki ko karo
    alle mine mig uit wanneer welke semua akan apakah kapan sve koliko kada visus kiek tutti
    todos todas tous toutes
    """
)

# Words by which a sentence points at the code pasted under it.
POINTERS = word_set(
    """
    this these below following why what what's whats how explain fix debug refactor rewrite review
    simplify translate optimize optimise improve wrong fails failing failed broken help please me
    my i i'm you here's code
    este esto esta isto código explica explique corrige corrija ce ceci cette pourquoi dies diesen
    dieser diese warum erkläre questo perché spiega correggi deze dit waarom этот это почему
    исправь объясни код ошибка 이 왜 코드 코드를 bu neden ini này هذا इस यह
    """
)

# Parts of words that mark a question or a request in Chinese, Japanese or Thai.
UNSPACED_REQUESTS = word_set(
    """
    吗 嗎 呢 吧 请 請 帮 幫 我 你 这 這 哪 谁 誰 什么 什麼 怎 如何 多少 几 一下 把 了 画 畫出 解释
    解釋 列出 给 給 显示 顯示 绘制 繪製 计算 計算 总结 總結 删除 告诉 查看 是否 添加 创建 生成 找
    改成 换成 写 を は です ます ください して せて えて たい どう なぜ 何 ไหม อะไร ทำไม อย่างไร
    ช่วย แสดง หน่อย เท่าไ กี่ ใคร ไหน
    """
)
UNSPACED_POINTERS = word_set(
    "这 這 下面 以下 为什么 為什麼 请 請 帮 解释 代码 报错 この なぜ コード エラー して ください นี้"
)

# Programs, and magics typed without their %, whose arguments often read like words.
COMMANDS = word_set(
    """
    pip pip3 pipx conda mamba micromamba uv poetry python python3 py ipython jupyter pytest git gh
    ls ll cd pwd cat cp mv rm mkdir rmdir touch chmod chown ln grep sed awk tar gzip wget
    curl ssh scp rsync sudo apt apt-get yum dnf brew docker podman kubectl helm npm npx yarn node
    cargo aws az gcloud gsutil bq kaggle streamlit bash sh echo printf kill ps du
    pyspark spark-submit hdfs hadoop psql mysql sqlite3 mlflow dvc wandb dbt airflow ollama hf
    huggingface-cli terraform flask uvicorn gcc java vim nano nvidia-smi pyenv virtualenv winget
    dig tmux chgrp unzip gunzip wc xargs tensorboard ruff mypy nslookup ping ifconfig xmode dd
    docker-compose
    man systemctl matplotlib pylab timeit load_ext autoreload
    """
)

# Statements that a broken line of Python 2 or 3 starts with, besides the keywords.
STATEMENTS = word_set("print exec match case type")

# Asked about with a `?`, these mean IPython's help.
LIBRARIES = word_set(
    "pandas polars numpy seaborn plotly altair sklearn statsmodels scipy duckdb xgboost"
)
